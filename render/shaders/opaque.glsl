// Follows a ray where every material is an opaque cube.

void follow(ivec3 p, int axis, float end, inout Sighting seen) {
	if (march(SIGHT, eye, dir, end, p, axis)) {
		int level;
		uint material = materialAt(p, level);
		Face face = Face(distanceTo(p, axis), normalOf(axis), p + ivec3(normalOf(axis)));
		float cover = coverAt(eye + dir * face.t);
		vec3 light = airLight(face.normal, openness(face, level), sunlight(face, cover), cover);
		vec3 color = albedoOf(lookOf(material), level) * sqrt(axis == NO_AXIS ? INSIDE : light);
		seen = Sighting(fogged(color, face.t, cover), vec3(0.0), face.t);
	}
}
