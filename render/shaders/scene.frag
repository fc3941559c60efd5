// Colours a pixel and gives it a depth.

uniform mat3 pixelToRay;
uniform vec2 firstPixel; // the corner of the viewport
uniform vec3 forward;
uniform vec2 depthCurve; // a point z ahead of the eye has the depth x - y / z
out vec4 color;

void main() {
	dir = normalize(pixelToRay * vec3(gl_FragCoord.xy - firstPixel, 1.0));
	dir = mix(dir, vec3(1e-9), lessThan(abs(dir), vec3(1e-9)));
	pace = 1.0 / dir;
	backdrop = airBackdrop(dir);
	disc = airSunDisc(dir);
	fogRate = airFogRate(dir);

	vec3 times = min((boxMin - eye) / dir, (boxMax - eye) / dir);
	float enter = max(max(times.x, times.y), times.z), begin = max(enter, 0.0);
	float fogEnd = 1.0 / max(fogRate, 1e-9), end = min(leaveBox(eye, dir), fogEnd);
	ivec3 p = ivec3(clamp(floor(eye + dir * begin), boxMin, boxMax - 1.0)) + floatOrigin();
	// An eye on a face of the box is inside if its voxel is.
	bool inside = all(greaterThanEqual(eye, boxMin)) && all(lessThan(eye, boxMax));
	int axis = inside ? NO_AXIS : times.y == enter ? 1 : times.x == enter ? 0 : 2;

	Sighting seen = Sighting(vec3(0.0), vec3(1.0), NOWHERE);
	if (begin < end) follow(p, axis, end, seen);

	float gloom = airCover * coverAt(eye + dir * min(fogEnd, ROOF_RANGE));
	color = vec4(seen.color + seen.through * mix(backdrop + disc, airGloom(), gloom), 1.0);
	float ahead = max(seen.t * dot(dir, forward), 1e-9);
	gl_FragDepth = seen.t == NOWHERE ? 1.0 : clamp(depthCurve.x - depthCurve.y / ahead, 0.0, 1.0);
}
