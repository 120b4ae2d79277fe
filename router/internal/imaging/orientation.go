package imaging

import (
	"bytes"
	"encoding/binary"
	"image"
)

// orientation leads from an upright pixel to the stored one: mirror, then swap the axes.
type orientation struct{ mirrorX, mirrorY, swap bool }

// orientationOf reads the EXIF orientation. Anything missing or malformed counts as upright.
func orientationOf(raw []byte, format string) orientation {
	switch orientationTag(exifOf(raw, format)) {
	case 2:
		return orientation{mirrorX: true}
	case 3:
		return orientation{mirrorX: true, mirrorY: true}
	case 4:
		return orientation{mirrorY: true}
	case 5:
		return orientation{swap: true}
	case 6:
		return orientation{mirrorX: true, swap: true}
	case 7:
		return orientation{mirrorX: true, mirrorY: true, swap: true}
	case 8:
		return orientation{mirrorY: true, swap: true}
	}
	return orientation{}
}

// exifOf returns the file from the start of its EXIF data, which is laid out as a TIFF file.
func exifOf(raw []byte, format string) []byte {
	const prefix = "Exif\x00\x00"
	switch format {
	case "tiff":
		return raw
	case "jpeg":
		const app1, startOfScan = 0xE1, 0xDA
		for at := 2; at+4 <= len(raw) && raw[at] == 0xFF && raw[at+1] != startOfScan; at += 2 + int(binary.BigEndian.Uint16(raw[at+2:])) {
			if exif, ok := bytes.CutPrefix(raw[at+4:], []byte(prefix)); ok && raw[at+1] == app1 {
				return exif
			}
		}
	case "png":
		for at := 8; at+8 <= len(raw); at += 12 + int(binary.BigEndian.Uint32(raw[at:])) {
			if string(raw[at+4:at+8]) == "eXIf" {
				return raw[at+8:]
			}
		}
	case "webp":
		for at := 12; at+8 <= len(raw); at += 8 + (int(binary.LittleEndian.Uint32(raw[at+4:]))+1)&^1 {
			if string(raw[at:at+4]) == "EXIF" {
				return bytes.TrimPrefix(raw[at+8:], []byte(prefix))
			}
		}
	}
	return nil
}

func orientationTag(exif []byte) uint16 {
	const tag, entrySize = 0x0112, 12
	if len(exif) < 8 {
		return 0
	}
	var order binary.ByteOrder = binary.BigEndian
	if exif[0] == 'I' {
		order = binary.LittleEndian
	}
	directory := exif[min(int(order.Uint32(exif[4:])), len(exif)-2):]
	entries := directory[2:]
	for i := range min(int(order.Uint16(directory)), len(entries)/entrySize) {
		if entry := entries[i*entrySize:]; order.Uint16(entry) == tag {
			return order.Uint16(entry[8:])
		}
	}
	return 0
}

func (o orientation) upright(stored image.Point) image.Point {
	if o.swap {
		return image.Pt(stored.Y, stored.X)
	}
	return stored
}

// stored returns where a region of the upright image lies in the stored one.
func (o orientation) stored(region image.Rectangle, uprightSize image.Point) image.Rectangle {
	if o.mirrorX {
		region.Min.X, region.Max.X = uprightSize.X-region.Max.X, uprightSize.X-region.Min.X
	}
	if o.mirrorY {
		region.Min.Y, region.Max.Y = uprightSize.Y-region.Max.Y, uprightSize.Y-region.Min.Y
	}
	return image.Rectangle{Min: o.upright(region.Min), Max: o.upright(region.Max)}
}

func (o orientation) apply(stored *image.RGBA) *image.RGBA {
	if o == (orientation{}) {
		return stored
	}
	size := o.upright(stored.Rect.Size())
	turned := image.NewRGBA(image.Rectangle{Max: size})
	for y := range size.Y {
		for x := range size.X {
			at := o.stored(image.Rect(x, y, x+1, y+1), size).Min
			turned.SetRGBA(x, y, stored.RGBAAt(at.X, at.Y))
		}
	}
	return turned
}
