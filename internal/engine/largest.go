package engine

// Largest returns a number of bytes that no array of the device can exceed, whatever its storage.
func (d *Device) Largest() int {
	return min(d.info.MaxAlloc, max(d.pool.device.limit, d.pool.host.limit))
}
