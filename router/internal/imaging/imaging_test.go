package imaging

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/color"
	"image/draw"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"codehands/policy/fault"
)

var (
	red    = color.RGBA{255, 0, 0, 255}
	green  = color.RGBA{0, 255, 0, 255}
	blue   = color.RGBA{0, 0, 255, 255}
	yellow = color.RGBA{255, 255, 0, 255}
)

// quarters is red and green above blue and yellow.
func quarters(t testing.TB, width, height int, format string) []byte {
	pixels := image.NewRGBA(image.Rect(0, 0, width, height))
	for i, paint := range []color.RGBA{red, green, blue, yellow} {
		corner := image.Pt(i%2*width/2, i/2*height/2)
		draw.Draw(pixels, image.Rectangle{corner, corner.Add(image.Pt(width/2, height/2))}, image.NewUniform(paint), image.Point{}, draw.Src)
	}
	data, err := encode(pixels, format)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func withOrientation(photo []byte, tag byte) []byte {
	exif := "Exif\x00\x00MM\x00\x2a\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00" + string(tag) + "\x00\x00\x00\x00\x00\x00"
	return slices.Concat(photo[:2], []byte{0xFF, 0xE1, 0, byte(len(exif) + 2)}, []byte(exif), photo[2:])
}

func prepared(t *testing.T, raw []byte, options Options) (Image, image.Image) {
	t.Helper()
	result, err := Prepare(raw, options)
	if err != nil {
		t.Fatal(err)
	}
	pixels, format, err := image.Decode(bytes.NewReader(result.Data))
	if err != nil || "image/"+format != result.MIMEType || pixels.Bounds().Size() != image.Pt(result.Width, result.Height) {
		t.Fatalf("%s %dx%d does not describe the data: %s, %v", result.MIMEType, result.Width, result.Height, format, err)
	}
	return result, pixels
}

func isNear(got color.Color, want color.RGBA) bool {
	r, g, b, _ := got.RGBA()
	return r>>15 == uint32(want.R>>7) && g>>15 == uint32(want.G>>7) && b>>15 == uint32(want.B>>7)
}

func TestWhatFitsGoesAsItIs(t *testing.T) {
	webp, _ := base64.StdEncoding.DecodeString("UklGRhoAAABXRUJQVlA4TA0AAAAvAAAAEAcQERGIiP4HAA==")
	for _, raw := range [][]byte{quarters(t, 40, 20, "png"), quarters(t, 40, 20, "jpeg"), quarters(t, 40, 20, "gif"), webp} {
		if result, _ := prepared(t, raw, Options{MaxEdge: 40}); !bytes.Equal(result.Data, raw) {
			t.Errorf("%s was converted", result.MIMEType)
		}
	}
}

func TestOthersAreConverted(t *testing.T) {
	for format, want := range map[string]string{"bmp": "image/png", "tiff": "image/png", "png": "image/png", "gif": "image/png", "jpeg": "image/jpeg"} {
		result, pixels := prepared(t, quarters(t, 300, 200, format), Options{MaxEdge: 70})
		if result.MIMEType != want || result.Width != 70 || result.Height != 47 || result.OriginalWidth != 300 {
			t.Errorf("%s became %s %dx%d", format, result.MIMEType, result.Width, result.Height)
		}
		if !isNear(pixels.At(0, 0), red) || !isNear(pixels.At(69, 46), yellow) {
			t.Errorf("%s lost its corners", format)
		}
	}
}

func TestEveryOrientationComesOutUpright(t *testing.T) {
	topCorners := [][2]color.RGBA{{red, green}, {green, red}, {yellow, blue}, {blue, yellow}, {red, blue}, {blue, red}, {yellow, green}, {green, yellow}}
	for i, want := range topCorners {
		photo := withOrientation(quarters(t, 128, 64, "jpeg"), byte(i+1))
		result, pixels := prepared(t, photo, Options{MaxEdge: 64})
		if result.Width < result.Height != (i >= 4) || !isNear(pixels.At(2, 2), want[0]) || !isNear(pixels.At(result.Width-3, 2), want[1]) {
			t.Errorf("orientation %d is wrong", i+1)
		}
		_, pixels = prepared(t, photo, Options{Crop: &Crop{X: result.OriginalWidth - 10, Width: 500, Height: 10}})
		if pixels.Bounds().Dx() != 10 || !isNear(pixels.At(5, 5), want[1]) {
			t.Errorf("orientation %d crops the wrong corner", i+1)
		}
	}
}

func TestNoiseIsMadeToFit(t *testing.T) {
	noise := image.NewRGBA(image.Rect(0, 0, 300, 300))
	for i, random := 0, rand.New(rand.NewPCG(1, 2)); i < len(noise.Pix); i++ {
		noise.Pix[i] = uint8(random.Uint32()) | uint8(i%4/3*255)
	}
	raw, _ := encode(noise, "png")
	if result, _ := prepared(t, raw, Options{MaxBytes: 20_000}); len(result.Data) > 20_000 || result.MIMEType != "image/jpeg" {
		t.Errorf("got %d bytes of %s", len(result.Data), result.MIMEType)
	}
}

func TestRefusals(t *testing.T) {
	small := quarters(t, 40, 20, "png")
	huge := slices.Clone(small)
	binary.BigEndian.PutUint32(huge[16:], 12_000)
	binary.BigEndian.PutUint32(huge[20:], 10_001)
	binary.BigEndian.PutUint32(huge[29:], crc32.ChecksumIEEE(huge[12:29]))
	deep := slices.Clone(huge)
	binary.BigEndian.PutUint32(deep[20:], 5_001)
	deep[24] = 16 // bits a channel
	binary.BigEndian.PutUint32(deep[29:], crc32.ChecksumIEEE(deep[12:29]))
	for name, c := range map[string]struct {
		raw     []byte
		options Options
		want    fault.Code
	}{
		"just too many pixels": {huge, Options{}, fault.TooLarge},
		"half, at 16 bits":     {deep, Options{}, fault.TooLarge},
		"cut off":              {small[:len(small)-30], Options{}, fault.Unsupported},
		"not an image":         {[]byte("<svg/>"), Options{}, fault.Unsupported},
		"empty":                {nil, Options{}, fault.Unsupported},
		"crop outside":         {small, Options{Crop: &Crop{X: 40, Width: 1, Height: 1}}, fault.InvalidArgument},
		"unknown format":       {small, Options{Format: "avif"}, fault.Unsupported},
	} {
		if _, err := Prepare(c.raw, c.options); !fault.Is(err, c.want) {
			t.Errorf("%s: got %v, want %s", name, err, c.want)
		}
	}
}

func TestTooLongASideIsToldItsOwnLimit(t *testing.T) {
	wide := quarters(t, 40, 20, "png")
	binary.BigEndian.PutUint32(wide[16:], maxSide+1)
	binary.BigEndian.PutUint32(wide[29:], crc32.ChecksumIEEE(wide[12:29]))
	if _, err := Prepare(wide, Options{}); !fault.Is(err, fault.TooLarge) || !strings.Contains(err.Error(), "1048576 on a side") {
		t.Errorf("got %v", err)
	}
}

func FuzzOrientation(f *testing.F) {
	f.Add(withOrientation(quarters(f, 4, 4, "jpeg"), 6))
	f.Add(quarters(f, 4, 4, "tiff"))
	f.Fuzz(func(t *testing.T, raw []byte) {
		for _, format := range []string{"jpeg", "png", "webp", "tiff"} {
			turn := orientationOf(raw, format)
			if whole := image.Rect(0, 0, 3, 2); turn.stored(whole, whole.Max).Size() != turn.upright(whole.Max) {
				t.Fatalf("%+v loses pixels", turn)
			}
		}
	})
}
