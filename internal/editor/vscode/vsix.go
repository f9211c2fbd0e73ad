package vscode

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"io/fs"
	"time"

	extension "session-bridge/editors/vscode"
)

// Manifest is the part of the extension's package.json that describes it.
type Manifest struct {
	Name, DisplayName, Description, Version, Publisher string
	Engines                                            struct{ VSCode string }
}

// ID is the name by which editors know the extension.
func (m Manifest) ID() string { return m.Publisher + "." + m.Name }

// Embedded returns the manifest of the extension that this binary carries.
func Embedded() (m Manifest) {
	// The package's test would fail on a broken file.
	data, _ := extension.Files.ReadFile("package.json")
	_ = json.Unmarshal(data, &m)
	return m
}

const xmlHeader = `<?xml version="1.0" encoding="utf-8"?>` + "\n"

const contentTypes = xmlHeader + `<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">
  <Default Extension=".js" ContentType="application/javascript"/>
  <Default Extension=".json" ContentType="application/json"/>
  <Default Extension=".md" ContentType="text/markdown"/>
  <Default Extension=".vsixmanifest" ContentType="text/xml"/>
</Types>
`

const vsixManifest = xmlHeader + `<PackageManifest Version="2.0.0" xmlns="http://schemas.microsoft.com/developer/vsx-schema/2011">
  <Metadata>
    <Identity Language="en-US" Id="%s" Version="%s" Publisher="%s"/>
    <DisplayName>%s</DisplayName>
    <Description xml:space="preserve">%s</Description>
    <Properties>
      <Property Id="Microsoft.VisualStudio.Code.Engine" Value="%s"/>
      <Property Id="Microsoft.VisualStudio.Code.ExtensionKind" Value="workspace"/>
    </Properties>
  </Metadata>
  <Installation><InstallationTarget Id="Microsoft.VisualStudio.Code"/></Installation>
  <Dependencies/>
  <Assets>
    <Asset Type="Microsoft.VisualStudio.Code.Manifest" Path="extension/package.json" Addressable="true"/>
    <Asset Type="Microsoft.VisualStudio.Services.Content.Details" Path="extension/README.md" Addressable="true"/>
  </Assets>
</PackageManifest>
`

// VSIX packages the extension. The same source gives the same bytes.
func VSIX() ([]byte, error) {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	add := func(name string, data []byte) error {
		header := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)}
		header.SetMode(0o644)
		file, err := archive.CreateHeader(header)
		if err == nil {
			_, err = file.Write(data)
		}
		return err
	}
	m := Embedded()
	err := errors.Join(
		add("[Content_Types].xml", []byte(contentTypes)),
		add("extension.vsixmanifest", fmt.Appendf(nil, vsixManifest, m.Name, m.Version, m.Publisher,
			html.EscapeString(m.DisplayName), html.EscapeString(m.Description), html.EscapeString(m.Engines.VSCode))),
		fs.WalkDir(extension.Files, ".", func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			data, err := extension.Files.ReadFile(path)
			return errors.Join(err, add("extension/"+path, data))
		}),
		archive.Close(),
	)
	return out.Bytes(), err
}
