// Follows a ray through liquid and glass and past small shapes, to an opaque surface.

// A body is a stretch of voxels with no surface inside it: one of these, or one material of glass.
const int AIR = 0, LIQUID = 1, OPAQUE = -1;

// A ray ends in a body once less than e to minus this of the light gets through.
const float MURK = 6.0;

int bodyOf(Look look, uint material) {
	return look.shape.x == 0.0 ? AIR : look.transparency == 0.0 ? OPAQUE : look.liquid ? LIQUID : int(material) + 1;
}

// meetsShape reports whether the ray enters the small box in the voxel p, and if so where.
bool meetsShape(vec2 shape, ivec3 p, int level, inout Face face) {
	float size = float(1 << level);
	vec3 foot = vec3((p >> level << level) - floatOrigin()) + vec3(0.5, 0.0, 0.5) * size - eye;
	vec3 a = (foot - vec3(0.5, 0.0, 0.5) * shape.x * size) / dir;
	vec3 b = (foot + vec3(0.5 * shape.x, shape.y, 0.5 * shape.x) * size) / dir;
	vec3 near = min(a, b), far = max(a, b);
	float t = max(max(near.x, near.y), near.z);
	face = Face(t, normalOf(near.y == t ? 1 : near.x == t ? 0 : 2), p);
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

void follow(ivec3 p, int axis, float begin, float end, inout Sighting seen) {
	int body = AIR;
	vec3 fill = vec3(0.0), density = vec3(0.0); // the body's colour, and how fast that hides what is behind
	float since = begin, stop = end; // where the ray entered the body, and where it ends if it stays there
	int level = -1; // that of the voxel p, once the ray has dealt with it
	for (;;) {
		bool found;
		Look look;
		Face face;
		int next;
		do { // to the next surface
			found = true;
			if (level >= 0) {
				Course c = courseOf(eye, dir);
				ivec3 q = p ^ c.mirror;
				found = leave(c, (q >> level) + 1 << level, q, axis) < stop;
				p = q ^ c.mirror;
			}
			if (found && body <= LIQUID) found = march(body == AIR ? SIGHT : DIVE, eye, dir, stop, p, axis);
			if (!found) break;
			uint material = materialAt(p, level);
			look = lookOf(material, level);
			face = faceOf(p, axis);
			next = bodyOf(look, material);
			if (next != AIR && look.shape != vec2(1.0)) next = meetsShape(look.shape, p, level, face) ? OPAQUE : body;
		} while (next == body);

		vec3 passes = exp(-density * ((found ? face.t : stop) - since));
		seen.color += seen.through * (1.0 - passes) * fill;
		seen.through *= passes;
		if (!found) {
			if (stop < end) seen = Sighting(seen.color + seen.through * fill, vec3(0.0), stop);
			break;
		}

		float share = mirrored(body, next, face.normal);
		vec3 reflection = fill;
		density = vec3(0.0);
		stop = end;
		if (next != AIR) {
			bool within = face.normal == vec3(0.0);
			float cover = coverAt(eye + dir * face.t);
			float open = look.shape == vec2(1.0) ? openness(face, level) : 1.0;
			float sunlit = within ? 0.5 * (1.0 - cover) : sunlight(face, cover);
			vec3 light = airLight(within ? vec3(0.0, 1.0, 0.0) : face.normal, open, sunlit, cover);
			fill = fogged(lit(look, within && next == OPAQUE ? INSIDE : light), face.t, cover);
			if (next == OPAQUE) {
				seen = Sighting(seen.color + seen.through * fill, vec3(0.0), face.t);
				break;
			}
			vec3 away = reflect(dir, face.normal);
			vec3 sky = airBackdrop(away) + sunlit * smoothstep(0.985, 1.0, dot(away, airSun)) * 3.0 * airDisc;
			reflection = fogged(mix(sky, airGloom(), cover), face.t, cover);

			// The material's strongest colour gets through as it says, and the others fade up to twice as fast.
			float fade = -log(look.transparency);
			density = fade * (2.0 - (look.albedo + 0.004) / (max(max(look.albedo.r, look.albedo.g), look.albedo.b) + 0.004));
			stop = min(end, face.t + MURK / fade);
		}
		seen.color += seen.through * share * reflection;
		seen.through *= 1.0 - share;
		body = next;
		since = face.t;
	}
}
