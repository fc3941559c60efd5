// The benchmark's baseline, in place of march.glsl: a DDA over chunks, and inside
// each that is not empty a DDA over voxels. The atlas is the whole view, voxel for voxel.

uniform WORDS materials; // the product's, for their looks
uniform WORDS table; // 1 for a chunk that is not empty
uniform usampler3D blocks; // the materials
uniform ivec3 tableOrigin; // both have a rim of one empty chunk
uniform ivec3 tableSize;

ivec3 floatOrigin() {
	return ivec3(0);
}

uint materialAt(ivec3 p) {
	return texelFetch(blocks, p + tableOrigin * 32, 0).r;
}

uint materialAt(ivec3 p, out int level) {
	level = 0;
	return materialAt(p);
}

float occupancy(ivec3 p) {
	return materialAt(p) != 0u ? 1.0 : 0.0;
}

vec3 nearest(vec3 times) {
	return step(times, min(times.yzx, times.zxy));
}

bool march(int ray, vec3 origin, vec3 dir, float end, inout ivec3 p, inout int axis) {
	vec3 toward = sign(dir), ahead = step(0.0, dir), pace = 1.0 / dir;
	vec3 chunk = floor(vec3(p) / 32.0), entry = vec3(p);
	float t = 0.0;
	bool hit = false;
	do {
		vec3 corner = chunk * 32.0;
		vec3 chunkTimes = (corner + ahead * 32.0 - origin) * pace;
		float leave = min(min(chunkTimes.x, chunkTimes.y), chunkTimes.z);
		ivec3 c = ivec3(chunk) + tableOrigin;
		if (WORD(table, c.x + tableSize.x * (c.y + tableSize.y * c.z)) != 0u) {
			vec3 v = clamp(entry, corner, corner + 31.0);
			float stop = min(leave, end);
			do {
				p = ivec3(v);
				if (materialAt(p) != 0u) {
					hit = true;
					break;
				}
				vec3 times = (v + ahead - origin) * pace;
				t = min(min(times.x, times.y), times.z);
				v += nearest(times) * toward;
			} while (t < stop);
		}
		t = leave;
		entry = floor(origin + dir * t);
		chunk += nearest(chunkTimes) * toward;
	} while (!hit && t < end);
	// The face is found once, after the loops, which is the cheaper way.
	vec3 times = (vec3(p) + 1.0 - ahead - origin) * pace;
	t = max(max(times.x, times.y), times.z);
	if (t >= 0.0) axis = times.y == t ? 1 : times.x == t ? 0 : 2;
	return hit;
}
