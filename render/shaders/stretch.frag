uniform sampler2D picture;
uniform vec2 pixelSize;
out vec4 color;

void main() {
	color = textureLod(picture, gl_FragCoord.xy * pixelSize, 0.0);
}
