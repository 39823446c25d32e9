package tabular

import (
	"cmp"
	"encoding/xml"
	"errors"
	"io"
	"path"
	"strings"

	"github.com/klauspost/compress/zip"

	"eim/internal/spool"
	"eim/internal/value"
)

// stringMemory is how much of a workbook's shared text stays in memory.
const stringMemory = 96 << 20

var (
	errWorkbook    = errors.New("the file is damaged or is not an .xlsx workbook; open it in a spreadsheet and save it again as .xlsx")
	errOldWorkbook = errors.New("the workbook is in the old .xls format; save it as .xlsx or CSV")
	errPassword    = errors.New("the workbook is protected by a password, or is an old .xls file; save a copy as .xlsx without a password")
	errZip         = errors.New("the file is a zip archive but not an .xlsx workbook; unpack it, or save it as .xlsx or CSV")
	errLargeBook   = errors.New("the workbook has more texts or styles than the limit; save the sheet as CSV")
)

// workbook is what the sheets of an .xlsx file share. It reads the archive itself, because
// excelize's row stream hides each cell's type and format, and takes damage for the last row.
type workbook struct {
	// parts are the archive's files by their names in lower case.
	parts    map[string]*zip.File
	sheets   []sheetEntry
	from1904 bool
	// formats holds the number format of each style.
	formats []numberFormat

	texts    *spool.Spool
	textRefs []spool.Ref
}

type sheetEntry struct {
	name, part string
	hidden     bool
}

func openWorkbook(src *source) (*workbook, error) {
	if src.starts(compoundMagic) {
		if extension(src.name) == "xls" {
			return nil, errOldWorkbook
		}
		return nil, errPassword
	}
	in, err := src.whole()
	if err != nil {
		return nil, err
	}
	archive, err := zip.NewReader(in, in.Size())
	if err != nil {
		return nil, errWorkbook
	}
	b := &workbook{parts: map[string]*zip.File{}, texts: spool.New(stringMemory)}
	var unpacked uint64
	for _, part := range archive.File {
		if unpacked += min(part.UncompressedSize64, MaxUnpacked+1); tooPacked(uint64(in.Size()), unpacked) {
			return nil, errUnpacked
		}
		b.parts[partKey(part.Name)] = part
	}
	if err := b.load(); err != nil {
		_ = b.texts.Close()
		return nil, err
	}
	return b, nil
}

func partKey(name string) string { return strings.ToLower(strings.ReplaceAll(name, `\`, "/")) }

func (b *workbook) load() error {
	root, err := b.links("")
	main := root["officeDocument"]
	if err != nil || path.Ext(main) != ".xml" {
		return errZip
	}
	var book struct {
		Settings struct {
			From1904 bool `xml:"date1904,attr"`
		} `xml:"workbookPr"`
		Sheets []struct {
			Name  string `xml:"name,attr"`
			State string `xml:"state,attr"`
			Link  string `xml:"id,attr"`
		} `xml:"sheets>sheet"`
	}
	links, err := b.links(main)
	if err = cmp.Or(err, b.decode(main, &book)); err != nil {
		return err
	}
	b.from1904 = book.Settings.From1904
	for _, sheet := range book.Sheets {
		if part := links["worksheet#"+sheet.Link]; part != "" {
			b.sheets = append(b.sheets, sheetEntry{sheet.Name, part, sheet.State != "" && sheet.State != "visible"})
		}
	}
	if len(b.sheets) == 0 {
		return errWorkbook
	}
	return cmp.Or(b.loadFormats(links["styles"]), b.loadTexts(links["sharedStrings"]))
}

// links returns the parts that a part refers to, each as "kind" and as "kind#id".
func (b *workbook) links(part string) (map[string]string, error) {
	var list struct {
		Links []struct {
			ID     string `xml:"Id,attr"`
			Type   string `xml:"Type,attr"`
			Target string `xml:"Target,attr"`
		} `xml:"Relationship"`
	}
	dir, file := path.Split(part)
	err := b.decode(dir+"_rels/"+file+".rels", &list)
	links := map[string]string{}
	for _, link := range list.Links {
		target, absolute := strings.CutPrefix(link.Target, "/")
		if !absolute {
			target = path.Join(dir, target)
		}
		kind := path.Base(link.Type)
		links[kind], links[kind+"#"+link.ID] = target, target
	}
	return links, err
}

func (b *workbook) loadFormats(part string) error {
	if part == "" {
		return nil
	}
	var styles struct {
		Custom []struct {
			ID   int    `xml:"numFmtId,attr"`
			Code string `xml:"formatCode,attr"`
		} `xml:"numFmts>numFmt"`
		Styles []struct {
			Format int `xml:"numFmtId,attr"`
		} `xml:"cellXfs>xf"`
	}
	err := b.decode(part, &styles)
	custom := map[int]numberFormat{}
	for _, format := range styles.Custom {
		custom[format.ID] = customFormat(format.Code)
	}
	for _, style := range styles.Styles {
		format, ok := custom[style.Format]
		if !ok {
			format = builtInFormat(style.Format)
		}
		b.formats = append(b.formats, format)
	}
	return err
}

func (b *workbook) loadTexts(part string) error {
	if b.parts[partKey(part)] == nil {
		return nil // Some writers refer to shared strings that they neither use nor store.
	}
	m, list, err := b.markup(part, "sst")
	if err != nil {
		return err
	}
	err = m.within(list, func(t tag) error {
		if t.name != "si" {
			return nil
		}
		if len(b.textRefs) == MaxSharedStrings {
			return errLargeBook
		}
		text, err := m.richText(t)
		if err != nil {
			return err
		}
		ref, err := b.texts.Append(value.Row{value.Value(text)})
		b.textRefs = append(b.textRefs, ref)
		return err
	})
	return cmp.Or(err, m.finish())
}

func (b *workbook) sharedText(index int) (value.Value, error) {
	if index < 0 || index >= len(b.textRefs) {
		return "", errWorkbook
	}
	var row [1]value.Value
	err := b.texts.Read(b.textRefs[index], row[:])
	return row[0], err
}

// open needs no closing: a part holds nothing but memory.
func (b *workbook) open(part string) (io.Reader, error) {
	if file := b.parts[partKey(part)]; file != nil {
		if in, err := file.Open(); err == nil {
			return in, nil
		}
	}
	return nil, errWorkbook
}

func (b *workbook) decode(part string, into any) error {
	in, err := b.open(part)
	switch {
	case err != nil:
		return err
	case b.parts[partKey(part)].UncompressedSize64 > MaxStyles:
		return errLargeBook
	}
	data, err := io.ReadAll(in)
	if err != nil || xml.Unmarshal(data, into) != nil {
		return errWorkbook
	}
	return nil
}

// markup opens a part, and enters its first element of that name.
func (b *workbook) markup(part, element string) (*markup, tag, error) {
	in, err := b.open(part)
	if err != nil {
		return nil, tag{}, err
	}
	text, err := newText(in, "")
	if err != nil {
		return nil, tag{}, errWorkbook
	}
	m := &markup{text}
	t, err := m.find(element)
	return m, t, err
}
