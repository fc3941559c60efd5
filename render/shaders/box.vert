// Makes those faces of each box that are turned to the eye, one for each axis at most.

uniform WORDS boxes; // seven for each: two corners as floats, counted from the eye, and a colour
uniform mat4 viewProjection;
out vec3 fromEye;
flat out vec3 normal, albedo;

vec3 cornerAt(int i) {
	return uintBitsToFloat(uvec3(WORD(boxes, i), WORD(boxes, i + 1), WORD(boxes, i + 2)));
}

void main() {
	int face = gl_VertexID / 6, box = face / 3, axis = face - 3 * box;
	int corner = 0x312210 >> 4 * (gl_VertexID - 6 * face);
	vec3 lo = cornerAt(7 * box), hi = cornerAt(7 * box + 3);
	vec3 across = vec3(equal(ivec3(axis), ivec3(0, 1, 2)));
	normal = across * (vec3(lessThan(hi, vec3(0.0))) - vec3(greaterThan(lo, vec3(0.0))));
	vec3 side = normal + across.yzx * float(corner & 1) + across.zxy * float(corner & 2);
	// With the eye between the two faces of an axis, the triangles shrink to a point.
	fromEye = normal == vec3(0.0) ? lo : mix(lo, hi, greaterThan(side, vec3(0.0)));
	albedo = vec3(uvec3(WORD(boxes, 7 * box + 6)) >> uvec3(0, 8, 16) & 255u) / 255.0;
	gl_Position = viewProjection * vec4(fromEye, 1.0);
}
