// Tells how far underground a point is, from 0 to 1. The layout is that of atlas.Roof.

#if CAVES
uniform int roofStart; // where the roof's words begin in the table

float coverAt(vec3 at) {
	vec2 place = clamp(at.xz / float(TILE_SIDE) + float(ROOF_SIDE / 2), 0.0, float(ROOF_SIDE) - 0.001);
	int i = roofStart + int(place.x) + ROOF_SIDE * int(place.y);
	ivec2 words = ivec2(WORD(table, i), WORD(table, i + ROOF_SIDE));
	ivec4 heights = ivec4(words << 16, words) >> 16;
	vec4 covers = clamp((vec4(heights) - at.y - COVER_BEGIN) / (COVER_END - COVER_BEGIN), 0.0, 1.0);
	covers = mix(covers, vec4(0.0), equal(heights, ivec4(-32768))); // no ground there
	vec2 sides = mix(covers.xy, covers.zw, fract(place.x));
	return mix(sides.x, sides.y, fract(place.y));
}
#else
float coverAt(vec3 at) {
	return 0.0;
}
#endif
