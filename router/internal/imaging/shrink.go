package imaging

import (
	"image"
	"image/draw"
)

const channels = 4

// shrink returns a region of source with no edge over maxEdge. Each new pixel
// is the average of the area it covers. It works a row at a time, where
// x/image's kernels would need several hundred megabytes for a photograph.
func shrink(source image.Image, region image.Rectangle, maxEdge int) *image.RGBA {
	from := region.Size()
	longest := max(from.X, from.Y)
	if maxEdge == 0 || longest <= maxEdge {
		whole := image.NewRGBA(image.Rectangle{Max: from})
		draw.Draw(whole, whole.Rect, source, region.Min, draw.Src)
		return whole
	}
	to := image.Pt(max((from.X*maxEdge+longest/2)/longest, 1), max((from.Y*maxEdge+longest/2)/longest, 1))
	result := image.NewRGBA(image.Rectangle{Max: to})
	row := image.NewRGBA(image.Rect(0, 0, from.X, 1))
	narrowed, sums := make([]int, (to.X+1)*channels), make([]int, to.X*channels)
	columns, area := sharesOf(from.X, to.X), from.X*from.Y
	for y, rowShare := range sharesOf(from.Y, to.Y) {
		draw.Draw(row, row.Rect, source, region.Min.Add(image.Pt(0, y)), draw.Src)
		narrow(narrowed, row.Pix, columns)
		for i := range sums {
			sums[i] += narrowed[i] * rowShare.first
			if rowShare.completes {
				result.Pix[rowShare.index*result.Stride+i] = uint8((sums[i] + area/2) / area)
				sums[i] = narrowed[i] * rowShare.second
			}
		}
	}
	return result
}

// share is how one old pixel divides between the new pixel at index and the next.
type share struct {
	index, first, second int
	completes            bool
}

// sharesOf measures in units that make an old pixel `to` long and a new one `from` long.
func sharesOf(from, to int) []share {
	shares := make([]share, from)
	for i := range shares {
		index := i * to / from
		left := (index+1)*from - i*to
		shares[i] = share{index, min(left, to), to - min(left, to), left <= to}
	}
	return shares
}

func narrow(sums []int, row []uint8, columns []share) {
	clear(sums)
	for x, column := range columns {
		target := sums[column.index*channels:][:2*channels]
		for c, value := range row[x*channels:][:channels] {
			target[c] += int(value) * column.first
			target[channels+c] += int(value) * column.second
		}
	}
}
