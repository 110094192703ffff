//! Draws the scene on any device: a shadow map, and then the lit objects.

use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use ash::vk::{self, Format};
use ferrofx::spirv::{self, Comparison, RegisterClass};
use ferrofx::{Options, Shader, Source};
use ferrofx_probe::Route;
use ferrofx_probe::device::{
    Bindings, Device, Draw, DrawCall, Extent, Program, RasterState, Rect, Resource, ResourceDesc,
    SamplerDesc, Usage, VertexInput,
};
use serde_json::Value;

use crate::picture::{HEIGHT, Picture, WIDTH};
use crate::reflection::{fill, list, number};
use crate::scene::{self, Object, SHADOW_MAP_SIZE, SKY, TEXTURE_LEVELS, TEXTURE_SIZE, VERTEX};

#[derive(Clone, Copy)]
pub struct Permutation {
    pub shadows: bool,
    pub fog: bool,
}

pub struct Engine<D> {
    device: D,
    /// The sources, with their `build` beside them.
    folder: PathBuf,
    /// Whether the manifest has the shaders convert positions to OpenGL's clip space.
    is_opengl: bool,
}

struct Pipeline<D: Device> {
    stages: [Program<D::Code>; 2],
    reflection: Value,
}

type Textures<'a, D> = [(&'a str, &'a Rc<Resource<<D as Device>::Storage>>)];

impl<D: Device> Engine<D> {
    pub fn new(device: D, folder: &Path) -> Self {
        let is_opengl = device.info().routes.contains(&Route::Gles300);
        Engine { device, folder: folder.into(), is_opengl }
    }

    pub fn render(&self, Permutation { shadows, fog }: Permutation) -> Picture {
        let depths =
            |usage, extent| ResourceDesc { usage, extent, ..ResourceDesc::new(Usage::Depth) };
        let (square, screen) =
            (Extent::plane(SHADOW_MAP_SIZE, SHADOW_MAP_SIZE), Extent::plane(WIDTH, HEIGHT));
        let [sun_depth, shadow_map, depth] =
            [(Usage::Depth, square), (Usage::Read, square), (Usage::Depth, screen)]
                .map(|(usage, extent)| self.create(depths(usage, extent)));
        let colour =
            self.create(ResourceDesc { extent: screen, ..ResourceDesc::new(Usage::Target) });
        let albedo_map = self.create(ResourceDesc {
            extent: Extent::plane(TEXTURE_SIZE, TEXTURE_SIZE),
            levels: TEXTURE_LEVELS,
            data: scene::texture().into_iter().map(f32::to_bits).collect(),
            ..ResourceDesc::new(Usage::Read)
        });

        self.device.clear(&sun_depth, [1.0; 4]).unwrap();
        self.draw_objects(&self.load("shadow", "shadow", &[]), &[], None, &sun_depth);
        self.device.copy(&sun_depth, &shadow_map).unwrap();

        let [shadows, fog] = [shadows, fog].map(u8::from);
        let lit =
            self.load("lit", &format!("lit-{shadows}{fog}"), &[("SHADOWS", shadows), ("FOG", fog)]);
        self.device.clear(&depth, [1.0; 4]).unwrap();
        self.device.clear(&colour, [SKY[0], SKY[1], SKY[2], 1.0]).unwrap();
        let textures = [("shadow_map", &shadow_map), ("albedo_map", &albedo_map)];
        self.draw_objects(&lit, &textures, Some(&colour), &depth);
        let whole = Rect { left: 0, top: 0, right: WIDTH, bottom: HEIGHT };
        Picture::of_texels(&self.device.read(&colour, whole, 0).unwrap())
    }

    fn create(&self, desc: ResourceDesc) -> Rc<Resource<D::Storage>> {
        Rc::new(Resource { storage: self.device.create(&desc).unwrap(), desc })
    }

    /// A device takes no files, so the pair is compiled again, and must be what the build wrote.
    fn load(&self, source: &str, output: &str, defines: &[(&str, u8)]) -> Pipeline<D> {
        let path = self.folder.join(source).with_extension("hlsl");
        let (text, built) = (fs::read(&path).unwrap(), self.folder.join("build"));
        let [mut vertex, mut pixel] =
            [("vs_5_0", "vertex"), ("ps_5_0", "pixel")].map(|(profile, entry)| {
                let mut includes = ferrofx::FileIncludes::new(&path);
                let defines =
                    defines.iter().map(|&(name, value)| (name.to_owned(), value.to_string()));
                let source = Source::new(source, &text).defines(defines).includes(&mut includes);
                Shader::from_hlsl(source, &Options::new(profile).unwrap().entry(entry))
                    .unwrap()
                    .value
            });
        ferrofx::link(&mut vertex, &mut pixel).unwrap();
        let mut options = spirv::Options::default();
        [options.flip_y, options.remap_depth] = [self.is_opengl; 2];
        let stages = [(vertex, "vs"), (pixel, "ps")].map(|(shader, stage)| {
            let program = self.device.translate(&shader, &options).unwrap();
            let (extension, code) = D::file(&program.code);
            let file = built.join(format!("{output}.{stage}.{extension}"));
            assert!(fs::read(&file).unwrap() == code, "{} is other code", file.display());
            program
        });
        let extension = D::file(&stages[0].code).0;
        let reflection = fs::read(built.join(format!("{output}.{extension}.json"))).unwrap();
        Pipeline { stages, reflection: serde_json::from_slice(&reflection).unwrap() }
    }

    fn draw_objects(
        &self,
        pipeline: &Pipeline<D>,
        textures: &Textures<D>,
        target: Option<&Resource<D::Storage>>,
        depth: &Resource<D::Storage>,
    ) {
        let floats: u32 = VERTEX.iter().map(|(_, floats)| floats).sum();
        for object in scene::objects() {
            let data = object.vertices.iter().map(|it| it.to_bits()).collect();
            let vertices = self.create(ResourceDesc { data, ..ResourceDesc::new(Usage::Vertices) });
            let draw = Draw {
                stages: &pipeline.stages,
                call: DrawCall {
                    topology: vk::PrimitiveTopology::TRIANGLE_LIST,
                    patch_size: 0,
                    vertices: object.vertices.len() as u32 / floats,
                    instances: 1,
                    first_vertex: 0,
                    first_instance: 0,
                },
                inputs: list(&pipeline.reflection["vertex_inputs"])
                    .iter()
                    .map(vertex_input)
                    .collect(),
                vertex_buffers: vec![(&vertices, 4 * floats)],
                targets: target.into_iter().map(Some).collect(),
                depth: Some(depth),
                state: &RasterState::default(),
                scissor: None,
            };
            self.device.draw(&draw, &pipeline.bindings(&object, textures)).unwrap();
        }
    }
}

impl<D: Device> Pipeline<D> {
    fn bindings(&self, object: &Object, textures: &Textures<D>) -> Bindings<D::Storage> {
        let mut bindings = Bindings::default();
        for resource in list(&self.reflection["resources"]) {
            let name = resource["name"].as_str().unwrap();
            match resource["type"].as_str().unwrap() {
                "uniform_buffer" => {
                    let values = if name == "Frame" { &scene::frame() } else { &object.constants };
                    let register = self.register(RegisterClass::Constants, resource);
                    bindings.constants.insert(register, fill(&resource["buffer"], values));
                }
                "sampler" => {
                    let register = self.register(RegisterClass::Sampler, resource);
                    bindings.samplers.insert(register, sampler(resource));
                }
                _ => {
                    let (_, texture) = textures.iter().find(|(it, _)| *it == name).unwrap();
                    let register = self.register(RegisterClass::Resource, resource);
                    bindings.srvs.insert(register, Rc::clone(texture));
                    if let Some(joined) = resource["sampler"]["register"].as_str() {
                        bindings.samplers.insert(joined[1..].parse().unwrap(), sampler(resource));
                    }
                }
            }
        }
        bindings
    }

    /// A device is handed resources by register. This is the one that it will put at the reflected binding.
    fn register(&self, class: RegisterClass, resource: &Value) -> u32 {
        let (set, binding) =
            (resource["set"].as_u64().unwrap_or(0) as u32, number(&resource["binding"]));
        let mut descriptors = self.stages.iter().flat_map(|it| &it.descriptors);
        let found = descriptors
            .find(|it| it.register.class == class && it.slot == spirv::Slot { set, binding });
        found.unwrap_or_else(|| panic!("the code has nothing at {resource}")).register.index
    }
}

fn sampler(resource: &Value) -> SamplerDesc {
    let linear = [true; 3];
    match resource["comparison"] == true {
        true => {
            SamplerDesc { linear, comparison: Some(Comparison::LessEqual), ..Default::default() }
        }
        false => {
            SamplerDesc { linear, address: [vk::SamplerAddressMode::REPEAT; 3], comparison: None }
        }
    }
}

fn vertex_input(attribute: &Value) -> VertexInput {
    let before = VERTEX.iter().take_while(|(semantic, _)| attribute["semantic"] != *semantic);
    let format = match attribute["format"].as_str().unwrap() {
        "float32x2" => Format::R32G32_SFLOAT,
        "float32x3" => Format::R32G32B32_SFLOAT,
        other => panic!("no vertex has a {other}"),
    };
    let offset = before.map(|(_, floats)| 4 * floats).sum();
    VertexInput { location: number(&attribute["location"]), buffer: 0, format, offset }
}
