// Colours a pixel. Positions are in voxels from the corner of the eye's chunk,
// which keeps float32 exact anywhere in the world.

uniform sampler2D palette;
uniform vec3 eye;
uniform mat3 pixelToRay;
uniform vec3 boxMin, boxMax; // no voxel lies outside
uniform vec3 fogAhead, fogBehind; // 1 / the reach towards + and - on each axis; 0 for no fog there
uniform vec3 sun;
uniform bool shadows;
out vec4 color;

// Light adds up linearly, and its root stands in for the sRGB curve. The sky's colours are sRGB.
const vec3 SUN_LIGHT = vec3(0.96, 0.86, 0.68);
const vec3 SKY_LIGHT = vec3(0.35, 0.41, 0.52);
const vec3 GROUND_LIGHT = vec3(0.17, 0.16, 0.16);
const vec3 ZENITH = vec3(0.27, 0.50, 0.86);
const vec3 HORIZON = vec3(0.78, 0.87, 0.96);
const vec3 NADIR = vec3(0.58, 0.72, 0.88);

vec3 sky(vec3 dir) {
	float height = dir.y * dir.y;
	float glow = max(dot(dir, sun), 0.0);
	glow *= glow;
	glow *= glow;
	return mix(HORIZON, dir.y > 0.0 ? ZENITH : NADIR, 1.1 * height / (height + 0.1)) + glow * glow * vec3(0.34, 0.24, 0.06);
}

// openness is 1 on a flat face and falls towards each crease. It blends the four
// voxels that meet over the nearest corner of the face; the one straight above is empty.
float openness(ivec3 above, vec3 normal, vec3 at) {
	vec3 offset = at - vec3(above) - 0.5;
	vec3 u = abs(normal.yzx), v = abs(normal.zxy);
	ivec3 toward = ivec3(sign(offset));
	ivec3 du = toward * ivec3(u), dv = toward * ivec3(v);
	float a = occupancy(above + du), b = occupancy(above + dv);
	float corner = max(occupancy(above + du + dv), a * b);
	float s = abs(dot(offset, u)), t = abs(dot(offset, v));
	return 1.0 - 0.95 * mix(a * s, mix(b, corner, s), t);
}

float leaveBox(vec3 origin, vec3 dir) {
	vec3 times = max((boxMin - origin) / dir, (boxMax - origin) / dir);
	return min(min(times.x, times.y), times.z);
}

void main() {
	vec3 dir = normalize(pixelToRay * vec3(gl_FragCoord.xy, 1.0));
	dir = mix(dir, vec3(1e-9), lessThan(abs(dir), vec3(1e-9)));
	vec3 backdrop = sky(dir);
	vec3 seen = backdrop + smoothstep(0.9990, 0.9996, dot(dir, sun)) * vec3(1.0, 0.9, 0.7);

	// Fog is complete on an ellipsoid that fits in the view wherever the eye is in its chunk.
	float fogRate = length(dir * mix(fogAhead, fogBehind, lessThan(dir, vec3(0.0))));
	vec3 times = min((boxMin - eye) / dir, (boxMax - eye) / dir);
	float begin = max(max(times.x, times.y), max(times.z, 0.0));
	float end = min(leaveBox(eye, dir), 1.0 / max(fogRate, 1e-9));
	ivec3 p = ivec3(clamp(floor(eye + dir * begin), boxMin, boxMax - 1.0));

	if (begin < end) {
		if (march(eye, dir, end, p)) {
			times = (vec3(p) + vec3(lessThan(dir, vec3(0.0))) - eye) / dir;
			float t = max(max(times.x, times.y), times.z);
			vec3 normal = -sign(dir) * (times.y == t ? vec3(0, 1, 0) : times.x == t ? vec3(1, 0, 0) : vec3(0, 0, 1));
			bool buried = t < 0.0; // the eye is inside the voxel
			t = max(t, 0.0);
			vec3 at = eye + dir * t;
			ivec3 above = p + ivec3(normal);

			uint material = materialAt(p);
			vec3 albedo = texelFetch(palette, ivec2(material & 255u, material >> 8), 0).rgb;
			float open = openness(above, normal, at);

			float sunlit = max(dot(normal, sun), 0.0);
			if (shadows && sunlit > 0.0) {
				float clearAt = leaveBox(at, sun);
				if (clearAt > 0.0) {
					if (march(at, sun, clearAt, above)) sunlit = 0.0;
				}
			}
			// Each of the six facings gets its own share of the sky, so that shapes read in shade.
			vec3 ambient = mix(GROUND_LIGHT, SKY_LIGHT, 0.5 + dot(normal, vec3(0.08, 0.5, 0.06)) + dot(abs(normal), vec3(-0.16, 0.0, 0.12)));
			vec3 lit = buried ? vec3(0.04) : ambient * open + SUN_LIGHT * sunlit * (0.5 + 0.5 * open);

			float depth = t * fogRate;
			float fog = smoothstep(0.6, 1.0, depth);
			fog = mix(fog * fog, 1.0, 0.22 * depth * depth);
			seen = mix(albedo * sqrt(lit), mix(backdrop, seen, fog * fog), fog);
		}
	}
	color = vec4(seen, 1.0);
}
