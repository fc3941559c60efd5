in vec3 fromEye;
flat in vec3 normal, albedo;
out vec4 color;

void main() {
	color = vec4(applyFog(applyLight(albedo, normal), fromEye), 1.0);
}
