package storage

import (
	"errors"
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// location is a parsed path or URL.
type location struct {
	// bucket is empty for the file system.
	bucket string
	// path has slashes, and in a bucket none in front.
	path string
	// The options of a bucket, empty where the URL leaves them out.
	endpoint, region, ca, credentials string
}

var (
	urlStart     = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]+://`)
	variableName = regexp.MustCompile(`^[A-Z][A-Z0-9_]*$`)
)

// These errors never quote the URL, which may hold the very secret.
var (
	errSecret = errors.New("a storage URL cannot hold a user, key or password; " +
		"set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY in the environment")
	errOption = errors.New("the options of an s3:// URL are endpoint, region, ca and credentials, each at most once; " +
		"keys belong in the environment, as AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
	errMalformed = errors.New("a storage URL looks like file:///FOLDER or s3://BUCKET/FOLDER, " +
		"with %25 for a percent sign, %23 for # and %3F for ?")
)

// IsURL says whether a location is a URL and not a path.
func IsURL(text string) bool { return urlStart.MatchString(text) }

// Check says what is wrong with a location. It needs no keys and connects to nothing.
func Check(text string) error {
	_, err := parse(text)
	return err
}

// Local returns the path that a location names in the file system, if it does.
func Local(text string) (string, bool) {
	at, err := parse(text)
	return filepath.FromSlash(at.path), err == nil && at.bucket == ""
}

// Name returns a location without its options, so that it ends with the file's name: a path,
// or s3://BUCKET/NAME. It is empty for a location that Check refuses.
func Name(text string) string {
	at, err := parse(text)
	if err != nil {
		return ""
	}
	return at.String()
}

// Place is equal for two locations of one folder, whatever keys and certificates they name.
func Place(text string) string {
	at, _ := parse(text)
	return strings.TrimSuffix(at.endpoint, "/") + " " + at.bucket + strings.TrimSuffix(path.Clean("/"+at.path), "/") + "/"
}

// Overlap reports whether two locations are one folder, or one lies within the other.
func Overlap(a, b string) bool {
	return strings.HasPrefix(Place(a), Place(b)) || strings.HasPrefix(Place(b), Place(a))
}

func (l location) String() string {
	if l.bucket == "" {
		return filepath.FromSlash(l.path)
	}
	return "s3://" + path.Join(l.bucket, l.path)
}

func (l location) folder() (*Folder, error) {
	if l.bucket == "" {
		return &Folder{directory(filepath.Clean(l.path))}, nil
	}
	files, err := openBucket(l)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", l, err)
	}
	return &Folder{files}, nil
}

func parse(text string) (location, error) {
	if text == "" {
		return location{}, errMalformed
	}
	if !IsURL(text) {
		return location{path: filepath.ToSlash(text)}, nil
	}
	u, err := url.Parse(text)
	switch {
	case err == nil && u.User != nil, err != nil && strings.Contains(text, "@"):
		return location{}, errSecret
	case err != nil, u.Fragment != "":
		return location{}, errMalformed
	case u.Scheme == "file":
		return parseFile(u)
	case u.Scheme == "s3":
		return parseBucket(u)
	}
	return location{}, fmt.Errorf("cannot use a %s:// URL; give a path, file:///FOLDER or s3://BUCKET/FOLDER", u.Scheme)
}

func parseFile(u *url.URL) (location, error) {
	if u.Host != "" && u.Host != "localhost" || u.Path == "" || u.RawQuery != "" {
		return location{}, errMalformed
	}
	if filepath.VolumeName(u.Path[1:]) != "" { // file:///C:/lake
		return location{path: u.Path[1:]}, nil
	}
	return location{path: u.Path}, nil
}

func parseBucket(u *url.URL) (location, error) {
	at := location{bucket: u.Host, path: strings.TrimPrefix(u.Path, "/")}
	if at.bucket == "" || strings.Contains(at.bucket, ":") {
		return location{}, errMalformed
	}
	if slices.Contains(strings.Split(at.path, "/"), "..") {
		return location{}, errors.New("an s3:// URL cannot have .. in its path")
	}
	query, err := url.ParseQuery(u.RawQuery)
	if err != nil {
		return location{}, errMalformed
	}
	options := map[string]*string{"endpoint": &at.endpoint, "region": &at.region, "ca": &at.ca, "credentials": &at.credentials}
	for name, values := range query {
		if options[name] == nil || len(values) > 1 {
			return location{}, errOption
		}
		*options[name] = values[0]
	}
	if at.credentials != "" && !variableName.MatchString(at.credentials) {
		return location{}, errors.New("the credentials option is not a key but how the names of two variables start: " +
			"credentials=LAKE reads LAKE_ACCESS_KEY_ID and LAKE_SECRET_ACCESS_KEY")
	}
	if at.endpoint != "" {
		if _, err := parseEndpoint(at.endpoint); err != nil {
			return location{}, err
		}
	}
	return at, nil
}

func parseEndpoint(text string) (*url.URL, error) {
	if strings.Contains(text, "@") {
		return nil, errSecret
	}
	if !IsURL(text) {
		text = "https://" + text
	}
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Host == "" ||
		strings.Trim(u.Path, "/")+u.RawQuery+u.Fragment != "" {
		return nil, errors.New("an endpoint looks like https://HOST or http://HOST:PORT, with nothing after it")
	}
	return u, nil
}
