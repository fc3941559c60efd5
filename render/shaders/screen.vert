// One triangle that covers the viewport. passOn is written by link, in program.go.
void main() {
	passOn();
	gl_Position = vec4(ivec2(gl_VertexID & 1, gl_VertexID >> 1) * 4 - 1, 0.0, 1.0);
}
