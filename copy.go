package gpuarray

import (
	"context"

	"github.com/gpuarray/gpuarray/internal/dtype"
	"github.com/gpuarray/gpuarray/internal/engine"
	"github.com/gpuarray/gpuarray/internal/graph"
	"github.com/gpuarray/gpuarray/internal/layout"
)

func copyTo[T Element](ctx context.Context, dst []T, src *graph.Node) error {
	if src.Err != nil {
		return src.Err
	}
	if err := layout.Fills(len(dst), src.Shape); err != nil {
		return err
	}
	return engine.Download(ctx, dtype.Bytes(dst), src)
}

func copyFrom[T Element](ctx context.Context, dst *graph.Node, src []T) error {
	if dst.Err != nil {
		return dst.Err
	}
	if err := layout.Fills(len(src), dst.Shape); err != nil {
		return err
	}
	return engine.Upload(ctx, dst, dtype.Bytes(src))
}
