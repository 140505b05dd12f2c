package eval

import (
	"math"
	"math/bits"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/dsp/fourier"

	"github.com/moteql/moteql/internal/batch"
)

func spectrum(site) kernel {
	var (
		samples   []float64
		length    int
		transform func([]float64) []complex128
	)
	return bytesRows(func(dst []byte, a vectors, i int) ([]byte, error) {
		samples = batch.Elements(samples[:0], a[0].Bytes(i))
		switch n := len(samples); {
		case n == 0:
			return dst, nil
		case slices.ContainsFunc(samples, math.IsNaN):
			return nil, errNull
		case n != length:
			length, transform = n, planTransform(n)
		}
		for k, c := range transform(samples) {
			amplitude := cmplx.Abs(c) / float64(length)
			if k != 0 && 2*k != length {
				amplitude *= 2 // for the mirror image at the negative frequency
			}
			if math.IsNaN(amplitude) {
				return nil, errNull
			}
			dst = batch.AppendElements(dst, amplitude)
		}
		return dst, nil
	})
}

// planTransform returns a function from n samples to n/2+1 coefficients of the
// right magnitude.
func planTransform(n int) func([]float64) []complex128 {
	// gonum takes time in proportion to n times its largest prime factor.
	const quickFactor = 100
	rough := n
	for factor := 2; factor < quickFactor; factor++ {
		for rough%factor == 0 {
			rough /= factor
		}
	}
	if rough > 1 {
		return planChirp(n)
	}
	fft, coefficients := fourier.NewFFT(n), make([]complex128, n/2+1)
	return func(samples []float64) []complex128 { return fft.Coefficients(coefficients, samples) }
}

// planChirp is Bluestein's method: a transform of any length as a convolution
// whose length is a power of two. It leaves out the last step, which only turns phases.
func planChirp(n int) func([]float64) []complex128 {
	size := 1 << bits.Len(uint(2*n))
	chirp, response, work := make([]complex128, n), make([]complex128, size), make([]complex128, size)
	for k := range chirp {
		chirp[k] = cmplx.Rect(1, -math.Pi*float64(k*k%(2*n))/float64(n))
		response[k] = cmplx.Conj(chirp[k]) / complex(float64(size), 0)
		response[(size-k)%size] = response[k]
	}
	fourier.CoefficientsRadix2(response)
	return func(samples []float64) []complex128 {
		clear(work)
		for k, x := range samples {
			work[k] = complex(x, 0) * chirp[k]
		}
		for k, c := range fourier.CoefficientsRadix2(work) {
			work[k] = c * response[k]
		}
		return fourier.SequenceRadix2(work)[:n/2+1]
	}
}
