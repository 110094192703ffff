//! What is drawn: meshes, a texture, and the constants of the frame and of each object, all by name.

use std::f32::consts::{PI, TAU};

use serde_json::{Value, json};

use crate::picture::{HEIGHT, WIDTH};

pub const SKY: [f32; 3] = [0.45, 0.6, 0.85];
pub const SHADOW_MAP_SIZE: u32 = 256;
pub const TEXTURE_LEVELS: u32 = 7;
pub const TEXTURE_SIZE: u32 = 1 << (TEXTURE_LEVELS - 1);
/// The semantics of a vertex, in order, with their numbers of floats.
pub const VERTEX: [(&str, u32); 3] = [("POSITION", 3), ("NORMAL", 3), ("TEXCOORD", 2)];

type Vector = [f32; 3];
/// By rows.
type Matrix = [[f32; 4]; 4];

pub struct Object {
    /// A list of triangles.
    pub vertices: Vec<f32>,
    pub constants: Value,
}

fn dot(a: Vector, b: Vector) -> f32 {
    (0..3).map(|at| a[at] * b[at]).sum()
}

fn normalize(vector: Vector) -> Vector {
    vector.map(|it| it / dot(vector, vector).sqrt())
}

fn cross(a: Vector, b: Vector) -> Vector {
    [(1, 2), (2, 0), (0, 1)].map(|(i, j)| a[i] * b[j] - a[j] * b[i])
}

/// The rows that give a point's distances right of, above and ahead of an eye.
fn look(eye: Vector, at: Vector) -> [[f32; 4]; 3] {
    let ahead = normalize([0, 1, 2].map(|axis| at[axis] - eye[axis]));
    let right = normalize(cross([0.0, 1.0, 0.0], ahead));
    [right, cross(ahead, right), ahead].map(|axis @ [x, y, z]| [x, y, z, -dot(axis, eye)])
}

fn scaled(row: [f32; 4], by: f32) -> [f32; 4] {
    row.map(|it| it * by)
}

pub fn frame() -> Value {
    let (eye, to_sun) = ([0.0, 2.4, -6.0], normalize([-0.7, 0.8, -0.25]));
    let (zoom, near) = (3.0, 0.5);
    let [right, up, ahead @ [x, y, z, w]] = look(eye, [0.0, 0.7, 0.0]);
    let right = scaled(right, zoom * HEIGHT as f32 / WIDTH as f32);
    let view_projection: Matrix = [right, scaled(up, zoom), [x, y, z, w - near], ahead];
    let [right, up, ahead] = look(to_sun.map(|it| 10.0 * it), [0.0; 3]);
    let sun_projection: Matrix =
        [scaled(right, 0.25), scaled(up, 0.25), scaled(ahead, 0.02), [0.0, 0.0, 0.0, 1.0]];
    json!({
        "view_projection": view_projection,
        "sun_projection": sun_projection,
        "eye": eye,
        "fog_density": 0.07,
        "to_sun": to_sun,
        "light_count": 2,
        "sun_colour": [0.9, 0.8, 0.62],
        "shadow_texel": 1.0 / SHADOW_MAP_SIZE as f32,
        "sky_colour": SKY,
        "lights": [
            { "position": [2.6, 0.6, -1.6], "reach": 3.0, "colour": [2.5, 0.7, 0.15] },
            { "position": [-2.6, 0.7, -1.4], "reach": 2.5, "colour": [0.1, 0.9, 2.5] },
        ],
    })
}

/// A grid of triangles. `surface` gives the position and normal at a `u` and `v` from 0 to 1.
fn mesh(steps: u32, surface: impl Fn(f32, f32) -> [Vector; 2]) -> Vec<f32> {
    let corners = [(0, 0), (1, 0), (0, 1), (0, 1), (1, 0), (1, 1)];
    let cells = (0..steps * steps).map(|cell| (cell % steps, cell / steps));
    let points = cells.flat_map(|(x, y)| corners.map(|(right, down)| [x + right, y + down]));
    let vertex = |[u, v]: [f32; 2]| surface(u, v).concat().into_iter().chain([u, v]);
    points.map(|point| point.map(|it| it as f32 / steps as f32)).flat_map(vertex).collect()
}

pub fn objects() -> [Object; 3] {
    let floor = mesh(20, |u, v| [[80.0 * u - 40.0, 0.0, 40.0 * v - 5.0], [0.0, 1.0, 0.0]]);
    let ball = mesh(40, |u, v| {
        let ((sin_u, cos_u), (sin_v, cos_v)) = ((TAU * u).sin_cos(), (PI * v).sin_cos());
        [[cos_u * sin_v, cos_v, sin_u * sin_v]; 2]
    });
    let ring = mesh(40, |u, v| {
        let ((sin_u, cos_u), (sin_v, cos_v)) = ((TAU * u).sin_cos(), (TAU * v).sin_cos());
        let radius = 0.75 + 0.3 * cos_v;
        [[radius * cos_u, radius * sin_u, 0.3 * sin_v], [cos_v * cos_u, cos_v * sin_u, sin_v]]
    });
    let object = |vertices,
                  [x, y, z]: Vector,
                  turn: f32,
                  tint: Vector,
                  roughness: f32,
                  uv_scale: [f32; 2]| {
        let (sin, cos) = turn.sin_cos();
        let world =
            [[cos, 0.0, sin, x], [0.0, 1.0, 0.0, y], [-sin, 0.0, cos, z], [0.0, 0.0, 0.0, 1.0]];
        let constants =
            json!({ "world": world, "tint": tint, "roughness": roughness, "uv_scale": uv_scale });
        Object { vertices, constants }
    };
    [
        object(floor, [0.0; 3], 0.0, [0.6, 0.6, 0.55], 0.9, [40.0, 20.0]),
        object(ball, [-1.4, 1.0, 0.3], 0.3, [0.9, 0.2, 0.12], 0.25, [6.0, 3.0]),
        object(ring, [1.2, 1.05, -0.2], 0.6, [0.2, 0.65, 0.35], 0.4, [8.0, 2.0]),
    ]
}

/// Every level of a chessboard of two by two squares, as four floats a texel. One square is warmer than the rest, so
/// that a flipped texture shows.
pub fn texture() -> Vec<f32> {
    let squares =
        [[1.0, 1.0, 1.0, 1.0], [0.4, 0.4, 0.4, 1.0], [0.4, 0.4, 0.4, 1.0], [1.0, 0.85, 0.6, 1.0]];
    let level = |size: u32| {
        let square = move |at: u32| 2 * (2 * (at / size) / size) + 2 * (at % size) / size;
        (0..size * size).flat_map(move |at| squares[square(at) as usize])
    };
    let average = (0..4).map(|channel| squares.iter().map(|it| it[channel]).sum::<f32>() / 4.0);
    (1..TEXTURE_LEVELS).rev().flat_map(|shift| level(1 << shift)).chain(average).collect()
}
