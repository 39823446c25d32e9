// Package eim moves bulk data into, out of and within a PostgreSQL or SQLite database by
// business keys, and says what happened to every row. The eim command is built on it.
//
// [Init] sets a database up, and [Open] connects to it.
//
// What is to be done is a request, such as [ImportRequest] or [RunRequest]: a plain struct
// whose fields are named as the command's flags. [DB.Do] runs one or several as a task, which
// can be a dry run, is resumed after a kill, and ends with a [Report]. Rows that fail are no
// error; the report counts them and groups them by cause.
package eim
