package store

// CapturePrefix starts the names of the triggers that log an application's writes, and is that of
// the table which they fill. They change no data, so they do not make a table Reactive.
const CapturePrefix = "eim__capture"
