package codex

import (
	"fmt"
	"strings"
)

// Version is the pinned Codex. To upgrade, change it and the hashes in releaseFor.
const Version = "0.177.4"

// A release is the npm package that holds Codex for one platform.
type release struct {
	platform  string // as npm spells it
	triple    string // the folder under vendor/ in the package
	integrity string // the tarball's SHA-512, in base64
}

func releaseFor(goos, goarch string) (release, error) {
	switch goos + "/" + goarch {
	case "linux/amd64":
		return release{"linux-x64", "x86_64-unknown-linux-musl", "DRvCCqRt4krDATyxcEYVHHniCshGkSlDOAyZXp0APe1y9F3ZFlDnNKZSnGVtQVUPhjR/h5t4GeT8jCp/kUnfFw=="}, nil
	case "linux/arm64":
		return release{"linux-arm64", "aarch64-unknown-linux-musl", "vjnkpPe0ZsQRgJSin3gjQ7pxkwXwjNKl6JCVna1aATurelz76ezktRGvjhkZY+T8GK/bGsjFiBgVAtOXt1nM1Q=="}, nil
	case "darwin/amd64":
		return release{"darwin-x64", "x86_64-apple-darwin", "bOV0V5q7fUYrZngA2WTbhifGigA1OR4ihub5oBkiokG8uBtoeBoZm7cg4icYQPhqpcB/tuR2doKMa9xZKSFpuQ=="}, nil
	case "darwin/arm64":
		return release{"darwin-arm64", "aarch64-apple-darwin", "3oTLmYi96o82dAFaxdxj0k1csY1Jw4if54aIrYUB1rE5UWNPv/mLzCQW9R4HjsVkuAOn4PUltYc41IJMDBh/9Q=="}, nil
	case "windows/amd64":
		return release{"win32-x64", "x86_64-pc-windows-msvc", "DYswDG//5F6E1/a5g16ymZV5lx5/zdhiY0tIMGqj2mYOD2/LO3/ymubqjP/HFdMfYv3Lx30mYrz8Fx/YscL+dg=="}, nil
	case "windows/arm64":
		return release{"win32-arm64", "aarch64-pc-windows-msvc", "c4edkyME8PO+dq1lz5W9KsEqjcnGG3YpOS/lHKqgw0G9N9YMiRkAxHGlXVcA8xpVyl1rO3hYeLrN4vDWHNdAhg=="}, nil
	}
	return release{}, fmt.Errorf("there is no Codex for %s/%s; build one and set codexBinary in the config", goos, goarch)
}

func (r release) spec() string { return "@openai/codex@" + Version + "-" + r.platform }

// program is the file name of an executable on r's platform.
func (r release) program(name string) string {
	if strings.HasPrefix(r.platform, "win32") {
		return name + ".exe"
	}
	return name
}
