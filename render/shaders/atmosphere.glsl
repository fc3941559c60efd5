// The sky, light and fog. Light adds up linearly, and its root stands in for the
// sRGB curve. The colours of materials and of the sky are sRGB.

// Before this come the vec3 uniforms: "air" and the name of a field of Light, airFogAhead and airFogBehind.

uniform float airHaze; // the most of a colour that haze hides
uniform float airCover; // how far underground the eye is, from 0 to 1

// airBackdrop is the sky without the sun's disc.
vec3 airBackdrop(vec3 dir) {
	float height = dir.y * dir.y;
	float glow = max(dot(dir, airSun), 0.0);
	glow *= glow;
	glow *= glow;
	return mix(airHorizon, dir.y > 0.0 ? airZenith : airNadir, 1.1 * height / (height + 0.1)) + glow * glow * airGlow;
}

vec3 airSunDisc(vec3 dir) {
	return smoothstep(0.9990, 0.9996, dot(dir, airSun)) * airDisc;
}

// airGloom is what takes the place of the sky and the fog underground.
vec3 airGloom() {
	return 0.15 * sqrt(airCaveLight);
}

// airLight is the light on a face. open is less than 1 in a crease, sunlit is 0 in shadow, and cover is 1 underground.
vec3 airLight(vec3 normal, float open, float sunlit, float cover) {
	// Each of the six facings gets its own share of the sky, so that shapes read in shade.
	float share = 0.5 + dot(normal, vec3(0.08, 0.5, 0.06)) + dot(abs(normal), vec3(-0.16, 0.0, 0.12));
	vec3 ambient = mix(mix(airGroundLight, airSkyLight, share), airCaveLight * (0.45 + 0.55 * share), cover);
	return ambient * open + airSunLight * (sunlit * max(dot(normal, airSun), 0.0) * (0.5 + 0.5 * open));
}

// airFogRate is 1 / the distance at which fog is complete. That is an ellipsoid
// that fits in the view wherever the eye is in its chunk.
float airFogRate(vec3 dir) {
	return length(dir * mix(airFogAhead, airFogBehind, lessThan(dir, vec3(0.0))));
}

// airFog is the share of a colour at the distance t that fog and haze hide.
float airFog(float t, float rate, float haze) {
	float depth = min(t * rate, 1.0);
	float fog = smoothstep(0.6, 1.0, depth);
	fog = mix(fog * fog, 1.0, 0.22 * depth * depth);
	return mix(fog, 1.0, haze * t / (t + 5000.0));
}

// applyLight returns the colour of a surface with a unit normal, out of any shadow.
vec3 applyLight(vec3 albedo, vec3 normal) {
	return albedo * sqrt(max(airLight(normal, 1.0, 1.0 - airCover, airCover), 0.0));
}

// applyFog returns a colour as it is seen from the eye; fromEye is the way from there, in voxels.
vec3 applyFog(vec3 color, vec3 fromEye) {
	float t = max(length(fromEye), 1e-6);
	vec3 dir = fromEye / t;
	float fog = airFog(t, airFogRate(dir), airHaze);
	return mix(color, mix(airBackdrop(dir) + fog * fog * airSunDisc(dir), airGloom(), airCover), fog);
}
