package gpu

// Uniform is the value of a uniform. Equal values compare equal.
type Uniform struct {
	kind   uniformKind
	ints   [3]int32
	floats [16]float32
}

type uniformKind uint8

const (
	intKind uniformKind = iota + 1
	ivec3Kind
	floatKind
	vec2Kind
	vec3Kind
	mat3Kind
	mat4Kind
)

// Int is an int, or a sampler's texture unit.
func Int(v int) Uniform { return Uniform{kind: intKind, ints: [3]int32{int32(v)}} }

// Bool is a bool.
func Bool(v bool) Uniform {
	if v {
		return Int(1)
	}
	return Int(0)
}

// IVec3 is an ivec3.
func IVec3(v [3]int) Uniform {
	return Uniform{kind: ivec3Kind, ints: [3]int32{int32(v[0]), int32(v[1]), int32(v[2])}}
}

// Float is a float.
func Float(v float32) Uniform { return Uniform{kind: floatKind, floats: [16]float32{v}} }

// Vec2 is a vec2.
func Vec2(x, y float32) Uniform { return Uniform{kind: vec2Kind, floats: [16]float32{x, y}} }

// Vec3 is a vec3.
func Vec3(v [3]float32) Uniform {
	return Uniform{kind: vec3Kind, floats: [16]float32{v[0], v[1], v[2]}}
}

// Mat3 is a mat3 of the given columns.
func Mat3(columns [3][3]float32) Uniform {
	u := Uniform{kind: mat3Kind}
	for i, column := range columns {
		copy(u.floats[3*i:], column[:])
	}
	return u
}

// Mat4 is a mat4, given column by column.
func Mat4(m [16]float32) Uniform { return Uniform{kind: mat4Kind, floats: m} }
