// Follows a ray through liquid and glass and past small shapes, to an opaque surface.

// A body is a stretch of voxels with no surface inside it: one of these, or one material of glass.
const int AIR = 0, LIQUID = 1, OPAQUE = -1;

// A ray ends in a body once that has halved its light so many times.
const float MURK = 7.0;

// The body that holds the eye fades this much as fast. Water that looks deep from above would blind a diver.
const float DIVER = 1.0 / 3.0;

// The second word of a look. The top half is the shape: 0 for what is invisible.
const uint FADE = 0x7fffu, IS_LIQUID = 0x8000u, CUBE = 0x8080u;

int bodyOf(uint form, uint material) {
	return form == 0u ? AIR : (form & FADE) == 0u ? OPAQUE : (form & IS_LIQUID) != 0u ? LIQUID : int(material) + 1;
}

// meetsShape reports whether the ray enters the small box in the voxel p, and says where.
bool meetsShape(uint form, ivec3 p, int level, out float t, out int axis) {
	float size = float(1 << level), side = float(form >> 16 & 255u) / 256.0 * size, height = float(form >> 24) / 128.0 * size;
	vec3 foot = vec3((p >> level << level) - floatOrigin()) + vec3(0.5, 0.0, 0.5) * size - eye;
	vec3 a = (foot - vec3(side, 0.0, side)) * pace, b = (foot + vec3(side, height, side)) * pace;
	vec3 near = min(a, b), far = max(a, b);
	t = max(max(near.x, near.y), near.z);
	axis = near.y == t ? 1 : near.x == t ? 0 : 2;
	return t > 0.0 && t < min(min(far.x, far.y), far.z);
}

// mirrored returns the share of light that a surface reflects as the ray goes from one body into another.
float mirrored(int from, int to, vec3 normal) {
	float facing = abs(dot(dir, normal)), slant = 1.0 - facing;
	float fromOutside = 0.03 + 0.45 * slant * slant * slant * slant;
	// From below, the sky shows through a round window, and the rest of the surface mirrors the liquid.
	float fromBelow = 0.8 - 0.7 * smoothstep(0.3, 0.7, facing);
	return facing == 0.0 ? 0.0 : from == AIR ? fromOutside : from == LIQUID && to == AIR ? fromBelow : 0.0;
}

// A sea's top lies on the nearest face of each level, so it may step up or down where two meet. These hide the step.
// stepsUp: the ray enters the side of a coarse liquid, which is then shaded as its top.
bool stepsUp(int from, int to, int axis, int level) {
	return LEVELS != 0 && from == AIR && to == LIQUID && (axis & 1) == 0 && level > 0;
}

// stepsDown: it leaves a liquid by a side where levels can meet, for the voxel p. Neither that surface nor the next mirrors.
bool stepsDown(int from, int to, int axis, ivec3 p) {
	ivec2 border = p.xz + ivec2(lessThan(dir.xz, vec2(0.0))) & 63;
	return LEVELS != 0 && from == LIQUID && to == AIR && (axis == 0 && border.x == 0 || axis == 2 && border.y == 0);
}

// Mesa's software rasteriser pays for each value that leaves a loop or a branch, so few do.
void follow(ivec3 p, int axis, float end, inout Sighting seen) {
	// The same march is slower there inside another loop, so the long way through the air is gone before it.
	if (!march(SIGHT, eye, dir, end, p, axis)) return;

	int body = AIR;
	vec3 fill = vec3(0.0), density = vec3(0.0); // the body's colour, and how fast that hides what is behind
	float since = 0.0, stop = end; // where the ray entered the body, and where it ends if it stays there
	float sunlit = 0.0; // how much of the sun reached the last surface
	int level = -1; // that of the voxel p, once the ray has dealt with it
	Course course = courseOf(eye, dir);
	bool more, overStep = false;
	do {
		// Find the next surface. If there is none, next stays the same body.
		int next;
		float t;
		uvec2 look;
		bool found;
		do {
			ivec3 q = p ^ course.mirror;
			int crossed;
			found = leave(course, (q >> max(level, 0)) + 1 << max(level, 0), q, crossed) < stop || level < 0;
			p = level < 0 ? p : q ^ course.mirror;
			axis = level < 0 ? axis : crossed;
			// Glass is crossed voxel by voxel.
			if (found && body <= LIQUID) found = march(body == AIR ? SIGHT : DIVE, eye, dir, stop, p, axis);

			uint material = 0u;
			if (found) material = materialAt(p, level);
			look = lookOf(material);
			bool small = look.g != 0u && look.g >> 16 != CUBE;
			next = meetsShape(look.g, p, level, t, crossed) ? OPAQUE : body;
			next = !found ? body : small ? next : bodyOf(look.g, material);
			t = !found ? stop : small ? t : distanceTo(p, axis);
			axis = small ? crossed : axis;
		} while (found && next == body);

		vec3 passes = exp2(-density * (t - since));
		seen.color += seen.through * (1.0 - passes) * fill;
		seen.through *= passes;

		bool cube = look.g >> 16 == CUBE, within = axis == NO_AXIS, shows = found && next != AIR;
		bool up = stepsUp(body, next, axis, level), down = stepsDown(body, next, axis, p);
		vec3 normal = up ? vec3(0.0, 1.0, 0.0) : normalOf(axis), albedo = albedoOf(look, level);
		Face face = Face(t, normal, cube ? p + ivec3(normalOf(axis)) : p);
		float cover = coverAt(eye + dir * t), open = 1.0;
		if (shows && cube && !within && !up) open = openness(face, level);
		// Deep in a liquid, shadows blur into the light on its surface, and take no ray.
		float sharp = body == LIQUID ? clamp(5.0 * max(max(passes.r, passes.g), passes.b) - 1.0, 0.0, 1.0) : 1.0;
		if (within) sunlit = 0.2 * (1.0 - cover);
		else if (shows && sharp > 0.0) sunlit = mix(sunlit, sunlight(face, cover), sharp);
		vec3 light = within && next == OPAQUE ? INSIDE : airLight(within ? vec3(0.0, 1.0, 0.0) : normal, open, sunlit, cover);
		vec3 color = fogged(albedo * mix(sqrt(light), vec3(1.0), float(look.r >> 24) / 255.0), t, cover);

		// An opaque surface hides all that is left, and so does a body in which the ray has died. Others mirror a share.
		bool stopped = found ? next == OPAQUE : stop < end;
		vec3 away = dir - 2.0 * dir * abs(normal);
		vec3 sky = airBackdrop(away) + sunlit * smoothstep(0.985, 1.0, dot(away, airSun)) * 3.0 * airDisc;
		float share = stopped ? 1.0 : found && !down && !overStep ? mirrored(body, next, normal) : 0.0;
		seen.color += seen.through * share * (!shows ? fill : stopped ? color : fogged(mix(sky, airGloom(), cover), t, cover));
		seen.through *= 1.0 - share;
		seen.t = stopped ? t : NOWHERE;

		// The material's strongest colour gets through as it says, and the others fade up to twice as fast.
		float fade = uintBitsToFloat((look.g & FADE) << 16) * (within ? DIVER : 1.0);
		density = fade * (2.0 - (albedo + 0.004) / (max(max(albedo.r, albedo.g), albedo.b) + 0.004));
		stop = min(end, t + MURK / max(fade, 1e-12));
		fill = color;
		overStep = down;
		body = next;
		since = t;
		more = found && !stopped;
	} while (more);
}
