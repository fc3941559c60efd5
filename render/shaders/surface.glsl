// Lights the surfaces that a ray meets. Floats count voxels from the corner of
// the eye's chunk, which keeps float32 exact anywhere in the world.
// Before this come the vec3 uniforms eye, boxMin and boxMax; no voxel lies outside that box.

uniform bool shadows;
uniform float tint; // how much of a colour tells its level

const int NO_AXIS = 3; // the ray began in the voxel

// The ray of this pixel, 1 / that, and the sky behind it.
vec3 dir, pace, backdrop, disc;
float fogRate;

// A look is a material as look.go packs it.
uvec2 lookOf(uint material) {
	return uvec2(WORD(materials, int(material) * 2), WORD(materials, int(material) * 2 + 1));
}

vec3 albedoOf(uvec2 look, int level) {
	ivec3 hue = ivec3(0x06534217) >> (ivec3(0, 1, 2) + 4 * (level & 7)) & 1;
	return mix(vec3(ivec3(look.r) >> ivec3(0, 8, 16) & 255) * (1.0 / 255.0), vec3(hue), LEVELS != 0 ? tint : 0.0);
}

// A Face is where the ray meets a surface.
struct Face {
	float t;
	vec3 normal; // zero if the eye is inside the voxel
	ivec3 above; // the voxel in front of it
};

vec3 normalOf(int axis) {
	return -sign(dir) * vec3(equal(ivec3(axis), ivec3(0, 1, 2)));
}

// distanceTo returns where the ray entered the voxel p along an axis.
float distanceTo(ivec3 p, int axis) {
	vec3 times = (vec3(p - floatOrigin()) + vec3(lessThan(dir, vec3(0.0))) - eye) * pace;
	return max(axis == 0 ? times.x : axis == 1 ? times.y : axis == 2 ? times.z : 0.0, 0.0);
}

// openness is 1 on a flat face and falls towards each crease. It blends the four
// voxels that meet over the nearest corner of the face; the one straight above is empty.
float openness(Face face, int level) {
	ivec3 corner = face.above >> level << level, middle = corner + (1 << level >> 1);
	vec3 offset = (eye + dir * face.t - vec3(corner - floatOrigin())) / float(1 << level) - 0.5;
	vec3 u = abs(face.normal.yzx), v = abs(face.normal.zxy);
	ivec3 toward = ivec3(sign(offset)) << level;
	ivec3 du = toward * ivec3(u), dv = toward * ivec3(v);
	float a = occupancy(middle + du), b = occupancy(middle + dv);
	float across = max(occupancy(middle + du + dv), a * b);
	float s = abs(dot(offset, u)), t = abs(dot(offset, v));
	return 1.0 - 0.95 * mix(a * s, mix(b, across, s), t);
}

float leaveBox(vec3 origin, vec3 way) {
	vec3 times = max((boxMin - origin) / way, (boxMax - origin) / way);
	return min(min(times.x, times.y), times.z);
}

// sunlight is 1 where the sun reaches a face, and 0 in shadow.
float sunlight(Face face, float cover) {
	float sunlit = shadows ? 1.0 : 1.0 - cover;
	vec3 at = eye + dir * face.t;
	float clearAt = leaveBox(at, airSun);
	if (shadows && dot(face.normal, airSun) > 0.0 && clearAt > 0.0) {
		int axis = NO_AXIS;
		if (march(SHADOW, at, airSun, clearAt, face.above, axis)) sunlit = 0.0;
	}
	return sunlit;
}

// INSIDE is the light on an opaque voxel that holds the eye.
const vec3 INSIDE = vec3(0.04);

// fogged returns a colour at the distance t as the eye sees it. The air is dark if both are underground.
vec3 fogged(vec3 color, float t, float cover) {
	float fog = airFog(t, fogRate, LEVELS != 0 ? airHaze : 0.0);
	return mix(color, mix(backdrop + fog * fog * disc, airGloom(), cover * airCover), fog);
}

// A Sighting is what a ray has gathered: a colour, the share of the sky that
// still shows through it, and the distance at which it was stopped.
struct Sighting {
	vec3 color, through;
	float t;
};

const float NOWHERE = 1e30;
