package model_test

import (
	"slices"
	"strings"
	"testing"

	"eim/internal/model"
	"eim/internal/value"
)

const music = `
adopted: true
tables:
  PlaylistTrack:
    id: [PlaylistId, TrackId]
    columns: {PlaylistId: {ref: Playlist}, TrackId: {ref: Track}}
  Track:
    id: TrackId
    key: [Name, AlbumId]
    columns:
      TrackId: integer(32)
      Name: {type: text(200), required: true}
      AlbumId: {ref: Album, required: true, on_delete: restrict}
      GenreId: {ref: Genre}
      UnitPrice: {type: "decimal(10,2)", required: true}
      Composer: {type: text, required: true, default: ""}
      Seconds: {type: integer, computed: true}
  Album:
    id: AlbumId
    key: [Title, ArtistId]
    columns: {AlbumId: integer(32), Title: {type: text, required: true}, ArtistId: {ref: Artist, required: true}}
  Artist: {id: ArtistId, key: Name, columns: {ArtistId: integer(32), Name: text}}
  Genre: {id: GenreId, supplied_id: true, columns: {GenreId: integer(32), Name: text}}
  Playlist: {id: PlaylistId, columns: {PlaylistId: integer(32), Name: text}}
`

func order(m *model.Model) string {
	var names []string
	for _, i := range m.Interfaces {
		names = append(names, strings.TrimPrefix(i.Name, "EIM_"))
	}
	return strings.Join(names, " ")
}

// checkConsistent checks what the engine relies on in every model.
func checkConsistent(t *testing.T, m *model.Model) {
	t.Helper()
	for _, i := range m.Interfaces {
		var used []*model.Field
		for at, mapping := range i.Mappings() {
			equal(t, i.Name+" mapping index", mapping.Index, at)
			used = append(used, mapping.Fields()...)
			for _, flag := range mapping.Primaries {
				used = append(used, flag.Field)
			}
		}
		for at, f := range i.Fields {
			equal(t, i.Name+" index of "+f.Name, f.Index, at)
			equal(t, i.Name+" uses "+f.Name, slices.Contains(used, f), true)
			for _, name := range append([]string{f.Name}, f.Aliases...) {
				equal(t, i.Name+" field "+name, i.Field(strings.ToLower(name)), f)
			}
		}
		for _, c := range i.Staging.Table.Columns {
			equal(t, c.String()+" is the only one of its name", i.Staging.Table.Column(c.Name), c)
			equal(t, c.String()+" is short enough", len(c.Name) <= 63, true)
		}
	}
}

func TestReferencesGetNamesThatPeopleWouldGuess(t *testing.T) {
	m := mustCompile(t, music)
	checkConsistent(t, m)
	track := interfaceOf(t, m, "track")
	equal(t, "tracks", fields(track), "NAME* ALBUM_TITLE* ALBUM_ARTIST_NAME GENRE_ID UNIT_PRICE* COMPOSER")
	for alias, want := range map[string]string{
		"Album.Title": "ALBUM_TITLE", "album.artist.name": "ALBUM_ARTIST_NAME", "Album.Artist": "ALBUM_ARTIST_NAME",
		"Genre": "GENRE_ID", "GenreId": "GENRE_ID", "Unit Price": "UNIT_PRICE",
	} {
		equal(t, alias, track.Field(alias), track.Field(want))
	}
	equal(t, "an id that no field holds", track.Field("AlbumId"), nil)
	equal(t, "half a key", track.Field("Album"), nil)
	equal(t, "a one-part key", interfaceOf(t, m, "Album").Field("Artist").Name, "ARTIST_NAME")
	equal(t, "base column", track.Field("ALBUM_ARTIST_NAME").Base.String(), "Artist.Name")
}

func TestAdoptedTablesGetNothingAdded(t *testing.T) {
	m := mustCompile(t, music)
	track := m.Table("Track")
	equal(t, "columns", len(track.Columns), 7)
	equal(t, "system columns", track.System, model.SystemColumns{})
	equal(t, "inherited type", track.Column("AlbumId").Type.String(), "integer(32)")
	equal(t, "empty default", track.Column("Composer").Default, value.Empty)
	equal(t, "given rule", track.Column("AlbumId").Reference.OnDelete, model.Restrict)
	equal(t, "optional reference", track.Column("GenreId").Reference.OnDelete, model.Clear)
	equal(t, "required reference", m.Table("Album").Column("ArtistId").Reference.OnDelete, model.Cascade)
	for name, want := range map[string]model.IDSource{"Track": model.IDDatabase, "Genre": model.IDSupplied, "PlaylistTrack": model.IDSupplied} {
		equal(t, name+" ids", m.Table(name).IDSource, want)
	}
	equal(t, "key of a link table", strings.Join(model.Names(m.Table("PlaylistTrack").Key), " "), "PlaylistId TrackId")

	links := interfaceOf(t, m, "PlaylistTrack")
	equal(t, "link table", fields(links), "PLAYLIST_ID* TRACK_NAME* TRACK_ALBUM_TITLE* TRACK_ALBUM_ARTIST_NAME")
	equal(t, "a table without a key is named by id", links.Target.Links[0].ID, links.Field("PLAYLIST_ID"))
}

func TestCompositeAndSelfReferringKeys(t *testing.T) {
	m := mustCompile(t, `
adopted: true
tables:
  folder:
    id: id
    key: [name, parent_id]
    columns: {id: uuid, name: text, parent_id: {ref: folder, hierarchy: true}}
  file: {id: id, columns: {id: uuid, folder_id: {ref: folder}}}
  country: {id: id, key: code, columns: {id: integer, code: text(2)}}
  line: {schema: sales, id: [order_no, line_no], columns: {order_no: integer, line_no: integer}}
  shipment:
    id: id
    columns: {id: integer, o: integer, l: integer, country_code: text(2)}
    references:
      shipment_o_l_fkey: {columns: [o, l], table: sales.line}
      shipment_country_fkey: {columns: country_code, table: country, to: code}
`)
	checkConsistent(t, m)
	equal(t, "folders", fields(interfaceOf(t, m, "folder")), "NAME PARENT_NAME")
	equal(t, "files", fields(interfaceOf(t, m, "file")), "FOLDER_NAME FOLDER_PARENT_NAME")
	equal(t, "shipments", fields(interfaceOf(t, m, "shipment")), "LINE_ORDER_NO LINE_NO COUNTRY_CODE")
	equal(t, "another schema", interfaceOf(t, m, "sales.line").Name, "EIM_SALES_LINE")
}

func TestClashingNamesAreMadeUnique(t *testing.T) {
	long := strings.Repeat("n", 62)
	m := mustCompile(t, `
adopted: true
tables:
  album: {id: id, key: title, columns: {id: integer, title: text}}
  Album: {id: id, columns: {id: integer, `+long+`1: text}}
  `+long+`: {id: id, key: `+long+`1, columns: {id: integer, `+long+`1: text}}
  song:
    id: id
    columns: {id: integer, album_id: {ref: album}, album_title: text, row_id: text, created: date, e-mail: text, other: {ref: `+long+`}}
`)
	checkConsistent(t, m)
	song := interfaceOf(t, m, "song")
	if want := "ALBUM_TITLE_REF ALBUM_TITLE SONG_ROW_ID CREATED E_MAIL OTHER_NNN"; !strings.HasPrefix(fields(song), want) {
		t.Errorf("got %s, want %s...", fields(song), want)
	}
	equal(t, "the column's own spelling", song.Field("e-mail").Name, "E_MAIL")
	equal(t, "staged", song.Staging.Table.Column("CREATED"), song.Field("CREATED").Staged)
	equal(t, "second album", m.InterfaceFor(m.Table("Album")).Name, "EIM_ALBUM_2")
}

func TestLoadOrder(t *testing.T) {
	equal(t, "parents first", order(mustCompile(t, music)), "ARTIST ALBUM GENRE TRACK PLAYLIST PLAYLIST_TRACK")
	equal(t, "a cycle breaks at its optional reference, before what waits for it", order(mustCompile(t, `
tables:
  VISIT: {columns: {STAFF_ID: {ref: STAFF}}}
  STAFF: {columns: {STORE_ID: {ref: STORE, required: true}, BOSS_ID: {ref: STAFF}}}
  STORE: {columns: {MANAGER_ID: {ref: STAFF}}}
`)), "STORE STAFF VISIT")
}
