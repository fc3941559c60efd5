// Finds voxels in the atlas. The layouts are those of package atlas: Table, Blocks and PageEnds.

uniform usamplerBuffer table;
uniform usamplerBuffer blocks;
uniform usampler3D pages[PAGES];
uniform ivec3 tableOrigin; // where the eye's chunk is in the table
uniform ivec3 tableSize;

uint chunkWord(ivec3 p) {
	ivec3 c = (p >> 5) + tableOrigin;
	return texelFetch(table, c.x + tableSize.x * (c.y + tableSize.y * c.z)).r;
}

uint blockWord(uint chunk, ivec3 p) {
	return texelFetch(blocks, int(chunk & 0xffffu) << 12 | (p.z & 30) << 7 | (p.y & 30) << 3 | (p.x & 30) >> 1).r;
}

uint voxelBit(uint block, ivec3 p) {
	return block >> ((p.x & 1) | (p.y & 1) << 1 | (p.z & 1) << 2) & 1u;
}

float occupancy(ivec3 p) {
	return float(int(voxelBit(blockWord(chunkWord(p), p), p)));
}

uint materialAt(ivec3 p) {
	uint chunk = chunkWord(p);
	int n = int(chunk & 0xffffu) - FIRST_CELL;
	uint material = chunk >> 16;
	// A sampler's index must be the same for all pixels at a time, as a loop's counter is.
	for (int page = 0, start = 0; n >= start; start = PAGE_ENDS[page++]) {
		int i = n - start;
		if (n < PAGE_ENDS[page]) material = texelFetch(pages[page], ivec3(0, i & 63, i >> 6) << 5 | (p & 31), 0).r;
	}
	return material;
}

// march follows a ray from the voxel p until it hits one, which it leaves in p, or has gone the distance end.
bool march(vec3 origin, vec3 dir, float end, inout ivec3 p) {
	// Mirror each axis along which the ray falls, so that all coordinates only grow.
	ivec3 back = ivec3(lessThan(dir, vec3(0.0)));
	ivec3 mirror = -back;
	vec3 from = origin * vec3(1 - 2 * back);
	vec3 speed = abs(dir);
	vec3 pace = 1.0 / speed;
	int cubeShift = 16 + 2 * back.x + 4 * back.y + 8 * back.z;
	ivec2 sideShift = ivec2(7, 15) + 4 * back.xz;

	ivec3 q = p ^ mirror;
	float t = 0.0;
	do {
		p = q ^ mirror;
		uint chunk = chunkWord(p);
		uint block = blockWord(chunk, p);
		if (voxelBit(block, p) != 0u) break;

		// The far corner of the empty box around the voxel.
		int up = int(block >> 22) & 28;
		ivec3 far;
		far.xz = (ivec2(block) >> sideShift & 30) + 2;
		far.y = back.y != 0 ? int(block >> 27) + 1 : up + min(up, 4);
		far += (q & ~31) + ((32 << (int(chunk) >> cubeShift & 3)) - 32);
		if ((block & ((p.y & 1) != 0 ? 0xccu : 0xffu)) != 0u) far = q;
		far = max(far, q + 1);

		vec3 times = (vec3(far) - from) * pace;
		t = min(min(times.x, times.y), times.z);
		ivec3 inside = clamp(ivec3(floor(from + speed * t)), q, far - 1);
		q = ivec3(times.x == t ? far.x : inside.x, times.y == t ? far.y : inside.y, times.z == t ? far.z : inside.z);
	} while (t < end);
	return t < end;
}
