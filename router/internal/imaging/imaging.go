// Package imaging crops, shrinks and converts images. It does no I/O.
package imaging

import (
	"bytes"
	"cmp"
	"errors"
	"image"
	"image/color"
	"image/draw"
	"image/gif"
	"image/jpeg"
	"image/png"
	"runtime/debug"

	"golang.org/x/image/bmp"
	"golang.org/x/image/tiff"
	_ "golang.org/x/image/webp" // registers the decoder

	"codehands/policy/fault"
)

const (
	// MaxFileBytes is the largest file worth reading for Prepare.
	MaxFileBytes = 64 << 20
	// MaxModelBytes is the largest image that stays under the model APIs' 5 MB once it is base64.
	MaxModelBytes = 3_700_000

	maxPixels   = 120_000_000 // half of it at 16 bits a channel
	maxSide     = 1 << 20
	manyPixels  = 8_000_000
	jpegQuality = 85
)

// Crop is a rectangle of the upright image, in its own pixels.
type Crop struct {
	X      int `json:"x"`
	Y      int `json:"y"`
	Width  int `json:"width"`
	Height int `json:"height"`
}

// Options says what to make of an image. The zero value only turns it upright
// and into a format that models read.
type Options struct {
	Crop     *Crop
	MaxEdge  int    // 0 keeps the size; nothing is enlarged
	MaxBytes int    // 0 for no limit; met by JPEG, then by shrinking
	Format   string // png, jpeg, gif, bmp or tiff; empty to let the source decide
}

// Image is an encoded image.
type Image struct {
	Data                          []byte
	MIMEType                      string
	Width, Height                 int
	OriginalWidth, OriginalHeight int // upright
}

// Prepare returns the image as the options ask: the same bytes if they already fit.
func Prepare(raw []byte, options Options) (Image, error) {
	config, format, err := measure(raw)
	if err != nil {
		return Image{}, err
	}
	turn := orientationOf(raw, format)
	size := turn.upright(image.Pt(config.Width, config.Height))
	region, err := options.region(size)
	if err != nil {
		return Image{}, err
	}
	asIs := Image{raw, "image/" + format, size.X, size.Y, size.X, size.Y}
	fits := turn == (orientation{}) && region.Size() == size && options.accepts(asIs, format)
	if fits && isAnimatedWebP(raw, format) {
		return asIs, nil
	}
	if config.Width*config.Height > manyPixels {
		defer debug.FreeOSMemory()
	}
	// Decode even what fits: a damaged image makes a model's API refuse the whole chat.
	source, _, err := image.Decode(bytes.NewReader(raw))
	if err != nil {
		return Image{}, damaged(format, err)
	}
	if fits {
		return asIs, nil
	}
	result, err := options.convert(source, turn.stored(region, size), turn, format)
	result.OriginalWidth, result.OriginalHeight = size.X, size.Y
	return result, err
}

// measure reads only the header, so that a claimed size costs nothing.
func measure(raw []byte) (image.Config, string, error) {
	config, format, err := image.DecodeConfig(bytes.NewReader(raw))
	if errors.Is(err, image.ErrFormat) {
		return config, "", fault.New(fault.Unsupported,
			"this is not a PNG, JPEG, GIF, WebP, BMP or TIFF image; read SVG as text, and convert AVIF, HEIC or PDF to PNG with a command")
	}
	if err != nil {
		return config, "", damaged(format, err)
	}
	limit := maxPixels
	if config.ColorModel == color.RGBA64Model || config.ColorModel == color.NRGBA64Model {
		limit /= 2
	}
	if config.Width <= 0 || config.Height <= 0 {
		return config, "", damaged(format, errors.New("it has no pixels"))
	}
	if config.Width > limit/config.Height {
		return config, "", fault.New(fault.TooLarge, "the image claims %dx%d pixels, and the limit is %d million; shrink it with a command",
			config.Width, config.Height, limit/1_000_000)
	}
	if max(config.Width, config.Height) > maxSide {
		return config, "", fault.New(fault.TooLarge, "the image claims %dx%d pixels, and the limit is %d on a side; shrink it with a command",
			config.Width, config.Height, maxSide)
	}
	return config, format, nil
}

func damaged(format string, cause error) error {
	return fault.New(fault.Unsupported, "the %s image is damaged or of an unusual kind (%v); export it again as PNG", format, cause)
}

func isAnimatedWebP(raw []byte, format string) bool {
	const flagsAt, animation = 20, 2
	return format == "webp" && len(raw) > flagsAt && string(raw[12:16]) == "VP8X" && raw[flagsAt]&animation != 0
}

func (o Options) region(size image.Point) (image.Rectangle, error) {
	c := o.Crop
	if c == nil {
		return image.Rectangle{Max: size}, nil
	}
	if c.X < 0 || c.Y < 0 || c.X >= size.X || c.Y >= size.Y || c.Width <= 0 || c.Height <= 0 {
		return image.Rectangle{}, fault.New(fault.InvalidArgument,
			"crop holds none of the image, which is %dx%d; give x, y, width and height within that", size.X, size.Y)
	}
	return image.Rect(c.X, c.Y, c.X+min(c.Width, size.X-c.X), c.Y+min(c.Height, size.Y-c.Y)), nil
}

func (o Options) accepts(candidate Image, format string) bool {
	rightFormat := o.Format == format || o.Format == "" && format != "bmp" && format != "tiff"
	return rightFormat && o.holds(candidate.Data) && (o.MaxEdge == 0 || max(candidate.Width, candidate.Height) <= o.MaxEdge)
}

func (o Options) holds(data []byte) bool { return o.MaxBytes == 0 || len(data) <= o.MaxBytes }

func (o Options) convert(source image.Image, region image.Rectangle, turn orientation, sourceFormat string) (Image, error) {
	format := cmp.Or(o.Format, "png")
	if o.Format == "" && sourceFormat == "jpeg" {
		format = "jpeg"
	}
	pixels := turn.apply(shrink(source, region, o.MaxEdge))
	for {
		size := pixels.Rect.Size()
		data, err := encode(pixels, format)
		if err != nil || o.holds(data) || max(size.X, size.Y) == 1 {
			return Image{Data: data, MIMEType: "image/" + format, Width: size.X, Height: size.Y}, err
		}
		if o.Format == "" && format != "jpeg" {
			format = "jpeg"
		} else {
			pixels = shrink(pixels, pixels.Rect, max(size.X, size.Y)*2/3)
		}
	}
}

func encode(pixels *image.RGBA, format string) ([]byte, error) {
	var out bytes.Buffer
	var err error
	switch format {
	case "png":
		err = (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&out, pixels)
	case "jpeg":
		err = jpeg.Encode(&out, onWhite(pixels), &jpeg.Options{Quality: jpegQuality})
	case "gif":
		err = gif.Encode(&out, onWhite(pixels), nil)
	case "bmp":
		err = bmp.Encode(&out, pixels)
	case "tiff":
		err = tiff.Encode(&out, pixels, &tiff.Options{Compression: tiff.Deflate})
	default:
		err = fault.New(fault.Unsupported, "cannot write %q images; use png, jpeg, gif, bmp or tiff", format)
	}
	return out.Bytes(), err
}

// onWhite keeps dark drawings visible in a format that would turn transparency black.
func onWhite(pixels *image.RGBA) *image.RGBA {
	if pixels.Opaque() {
		return pixels
	}
	page := image.NewRGBA(pixels.Rect)
	draw.Draw(page, page.Rect, image.White, image.Point{}, draw.Src)
	draw.Draw(page, page.Rect, pixels, image.Point{}, draw.Over)
	return page
}
