uniform sampler2D picture, depths;
uniform vec2 firstPixel, pixelSize;
out vec4 color;

void main() {
	vec2 at = (gl_FragCoord.xy - firstPixel) * pixelSize;
	color = textureLod(picture, at, 0.0);
	gl_FragDepth = textureLod(depths, at, 0.0).r;
}
