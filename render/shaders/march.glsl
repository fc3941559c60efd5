// Finds voxels in the atlas. The layouts are those of package atlas: Table, Blocks and bricks.go.
// An ivec3 is a voxel of level 0; a voxel of a coarser level is many of those.

uniform WORDS table, blocks, materials;
uniform int planeSize;
uniform ivec3 tableSize;

#if LEVELS
uniform ivec3 eyeChunk; // counted from a corner that the chunks of every level share
uniform int gridMiddle; // the place of the eye's chunk in a grid
uniform float perReach; // 1 / the chunks that a grid reaches from its middle

// Integers count from that shared corner, so that a shift changes their level, and floats from the eye's chunk.
ivec3 floatOrigin() {
	return eyeChunk << 5;
}

// placeOf finds p in the finest grid that holds it. A float's exponent is its logarithm.
int placeOf(ivec3 p) {
	ivec3 c = p >> 5, d = abs(c - eyeChunk);
	int grid = max((floatBitsToInt(float(max(max(d.x, d.y), d.z)) * perReach) >> 23) - 126, 0);
	c = (c >> grid) - (eyeChunk >> grid);
	return gridMiddle + c.x + tableSize.x * (c.y + tableSize.y * (c.z + tableSize.z * grid));
}

int levelOf(uint chunk) {
	return int(chunk) >> LEVEL_SHIFT & 31;
}

bool isSplit(uint chunk) {
	return (chunk & SPLIT) != 0u;
}
#else
uniform ivec3 tableOrigin; // where the eye's chunk is in the table

ivec3 floatOrigin() {
	return ivec3(0);
}

int placeOf(ivec3 p) {
	ivec3 c = (p >> 5) + tableOrigin;
	return c.x + tableSize.x * (c.y + tableSize.y * c.z);
}

int levelOf(uint chunk) {
	return 0;
}

bool isSplit(uint chunk) {
	return false;
}
#endif

int planeOf(int ray) {
	return MATERIALS != 0 ? ray * planeSize : 0;
}

// nextWord returns p's word in the grids, or the one below last if that is split.
uint nextWord(int plane, uint last, ivec3 p) {
	ivec3 octant = p >> (levelOf(last) + 4) & 1;
	int below = int(last >> PLACE_SHIFT) + (octant.x | octant.y << 1 | octant.z << 2);
	return WORD(table, plane + (isSplit(last) ? below : placeOf(p)));
}

uint chunkWord(int plane, ivec3 p) {
	uint chunk = 0u;
	do chunk = nextWord(plane, chunk, p);
	while (isSplit(chunk));
	return chunk;
}

// blockWord and voxelBit take v in voxels of the chunk's level.
uint blockWord(uint chunk, ivec3 v) {
	uint kept = (chunk & MIXED) != 0u ? chunk : (chunk & SOLID) << PAIR_SHIFT;
	int y = clamp((v.y & 30) - int(kept >> 6 & 28u), 0, int(kept >> 9 & 28u) | 2);
	return WORD(blocks, (int(kept >> PAIR_SHIFT) << 9) + (y << 7 | (v.z & 30) << 3 | (v.x & 30) >> 1));
}

uint voxelBit(uint block, ivec3 v) {
	return block >> ((v.x & 1) | (v.y & 1) << 1 | (v.z & 1) << 2) & 1u;
}

float occupancy(ivec3 p) {
	uint chunk = chunkWord(planeOf(SHADOW), p);
	ivec3 v = p >> levelOf(chunk);
	return float(int(voxelBit(blockWord(chunk, v), v)));
}

uint materialAt(ivec3 p, out int level) {
	uint chunk = chunkWord((MATERIALS != 0 ? DIVE + 1 : 1) * planeSize, p);
	level = levelOf(chunk);
	// A uniform chunk reads the look of material 0, which is zero, in place of a brick.
	bool mixed = (chunk & MIXED) != 0u;
	ivec3 v = p >> level;
	int start = mixed ? int(chunk >> PLACE_SHIFT) << 4 : 0;
	uint brick = WORD(materials, mixed ? start + (v.x >> 2 & 7 | (v.y & 28) << 1 | (v.z & 28) << 4) : 0);
	int data = int(brick & 0xffffu), list = int(brick >> 16);
	int place = (v.x & 3 | (v.y & 3) << 2 | (v.z & 3) << 4) << (list == 0 ? 1 : 0);
	uint value = WORD(materials, start + data + (place >> 2)) >> (place << 3 & 24);
	uint listed = WORD(materials, data == 0 || list == 0 ? 0 : start + list + int(value & 255u));
	return (chunk & SOLID) != 0u ? chunk >> 16 : data == 0 ? uint(list) : list == 0 ? value & 0xffffu : listed;
}

// A Course is a ray with each axis along which it falls mirrored, so that all its coordinates only grow.
struct Course {
	ivec3 mirror, origin;
	vec3 from, speed, pace;
};

Course courseOf(vec3 origin, vec3 dir) {
	ivec3 mirror = -ivec3(lessThan(dir, vec3(0.0)));
	return Course(mirror, floatOrigin() * (mirror | 1), origin * vec3(mirror | 1), abs(dir), 1.0 / abs(dir));
}

// leave moves the mirrored voxel q out of the box that ends before far, and returns the distance there.
// It crosses one face even where the ray meets an edge, so the voxel before that face is always in the box.
float leave(Course c, ivec3 far, inout ivec3 q, out int axis) {
	vec3 times = (vec3(far - c.origin) - c.from) * c.pace;
	float t = min(min(times.x, times.y), times.z);
	ivec3 inside = max(min(ivec3(floor(c.from + c.speed * t)) + c.origin, far - 1), q);
	axis = times.y == t ? 1 : times.x == t ? 0 : 2;
	q = ivec3(axis == 0 ? far.x : inside.x, axis == 1 ? far.y : inside.y, axis == 2 ? far.z : inside.z);
	return t;
}

// march follows a ray from the voxel p until one stops it, which it leaves in p, or it has
// gone the distance end. If it moves, it leaves in axis that of the last face crossed.
bool march(int ray, vec3 origin, vec3 dir, float end, inout ivec3 p, inout int axis) {
	Course c = courseOf(origin, dir);
	ivec3 back = -c.mirror;
	int cubeShift = 16 + 2 * back.x + 4 * back.y + 8 * back.z;
	ivec2 sideShift = ivec2(7, 15) + 4 * back.xz;
	int plane = planeOf(ray);

	ivec3 q = p ^ c.mirror;
	uint chunk = 0u;
	float t = 0.0;
	do {
		ivec3 here = q ^ c.mirror;
		chunk = nextWord(plane, chunk, here);
		int level = levelOf(chunk);
		ivec3 v = here >> level, w = q >> level;
		uint block = blockWord(chunk, v);
		if (voxelBit(block, v) != 0u) break;

		// The far corner of the empty box around the voxel.
		int up = int(block >> 22) & 28;
		int cube = (chunk & MIXED) != 0u ? 0 : (32 << (int(chunk) >> cubeShift & 3)) - 32;
		ivec3 far;
		far.xz = (ivec2(block) >> sideShift & 30) + 2;
		far.y = back.y != 0 ? int(block >> 27) + 1 : up + min(up, 4);
		far += (w & ~31) + cube;
		if ((block & ((v.y & 1) != 0 ? 0xccu : 0xffu)) != 0u) far = w;
		far = max(far, w + 1) << level;

		// At a split chunk the ray stays where it is, and the next round reads a finer word.
		int crossed;
		t = leave(c, isSplit(chunk) ? q : far, q, crossed);
		axis = isSplit(chunk) ? axis : crossed;
	} while (t < end);
	p = q ^ c.mirror;
	return t < end;
}
