//! What a file has set up so far, and drawing with it.

use std::collections::BTreeMap;
use std::rc::Rc;

use ash::vk;
use ferrofx::amdgpu;
use ferrofx::layout::ClassLinkage;
use ferrofx::spirv::{
    Attribute, DescriptorKind, FixedFunction, Fog, FogSource, ImageFormat, Parameter, Register,
    RegisterClass, Selector,
};

use crate::device::{
    Bindings, Device, Draw, DrawCall, Extent, Program, RasterState, Rect, Resource, ResourceDesc,
    Result, Usage, VertexInput,
};
use crate::script::{InputElement, Probe, ResourceName, State};
use crate::{compare, host};

/// Unset constants between set ones hold this, so that reading one shows.
const UNSET_CONSTANT: u32 = 0x7f7f_7f7f;

pub(crate) struct Scene<'a, D: Device> {
    device: &'a D,
    /// A resource is made when it is first used.
    declared: BTreeMap<ResourceName, ResourceDesc>,
    made: BTreeMap<ResourceName, Rc<Resource<D::Storage>>>,
    pub bindings: Bindings<D::Storage>,
    pub layout: Vec<InputElement>,
    pub fixed_function: FixedFunction,
    pub raster: RasterState,
    /// A bit for each texture stage whose coordinates are divided by their w.
    pub projected: u32,
    /// The name and element of the class instance in each interface slot.
    pub instances: BTreeMap<u32, (String, u32)>,
    fog_colour: [f32; 4],
}

impl<'a, D: Device> Scene<'a, D> {
    pub fn new(device: &'a D) -> Self {
        Scene {
            device,
            declared: BTreeMap::new(),
            made: BTreeMap::new(),
            bindings: Bindings::default(),
            layout: Vec::new(),
            fixed_function: FixedFunction::default(),
            raster: RasterState::default(),
            projected: 0,
            instances: BTreeMap::new(),
            fog_colour: [0.0; 4],
        }
    }

    pub fn declare(&mut self, name: ResourceName, desc: ResourceDesc) {
        self.declared.insert(name, desc);
        self.made.remove(&name);
    }

    pub fn resource(&mut self, name: ResourceName) -> Result<Rc<Resource<D::Storage>>> {
        if let Some(resource) = self.made.get(&name) {
            return Ok(resource.clone());
        }
        let desc = self.declared.get(&name).ok_or_else(|| format!("{name:?} is not declared"))?;
        let resource = Rc::new(Resource { desc: desc.clone(), storage: self.device.create(desc)? });
        self.made.insert(name, resource.clone());
        Ok(resource)
    }

    /// A file that declares no target draws into 640×480 floats.
    pub fn need_target(&mut self) {
        let first = ResourceName::Target(0);
        if !self.declared.contains_key(&first) && !self.declared.contains_key(&ResourceName::Depth)
        {
            let extent = Extent::plane(640, 480);
            self.declare(first, ResourceDesc { extent, ..ResourceDesc::new(Usage::Target) });
        }
    }

    /// The samples in each pixel of the targets.
    pub fn sample_count(&self) -> u32 {
        let samples = self.declared.values().map(|desc| match (desc.usage, desc.extent) {
            (Usage::Target | Usage::Depth, Extent::Image { samples, .. }) => samples,
            _ => 1,
        });
        samples.max().unwrap_or(1)
    }

    /// The format of each typed UAV, for the languages that must name it.
    pub fn uav_formats(&self) -> Vec<(Selector, ImageFormat)> {
        let format = |desc: &ResourceDesc| {
            use {ImageFormat::*, vk::Format as F};
            Some(match desc.format {
                F::R32G32B32A32_SFLOAT => Rgba32f,
                F::R32G32B32A32_SINT => Rgba32i,
                F::R32G32B32A32_UINT => Rgba32ui,
                F::R32G32_SFLOAT => Rg32f,
                F::R32G32_SINT => Rg32i,
                F::R32G32_UINT => Rg32ui,
                F::R32_SFLOAT => R32f,
                F::R32_SINT => R32i,
                F::R32_UINT => R32ui,
                _ => return None,
            })
        };
        let entries = self.declared.iter().filter_map(|(name, desc)| {
            let &ResourceName::Uav(index) = name else { return None };
            Some((Register { class: RegisterClass::Uav, space: 0, index }.into(), format(desc)?))
        });
        entries.collect()
    }

    pub fn write_constants(&mut self, buffer: u32, offset: usize, words: &[u32]) {
        let constants = self.bindings.constants.entry(buffer).or_default();
        let end = offset + words.len();
        constants.resize(constants.len().max(end.next_multiple_of(4)), UNSET_CONSTANT);
        constants[offset..end].copy_from_slice(words);
    }

    /// Fills the buffer of interface slots for a shader.
    pub fn bind_instances(&mut self, linkage: &ClassLinkage) -> Result {
        for (slot, (name, element)) in self.instances.clone() {
            let missing = || format!("the shader has no instance {name}[{element}]");
            let value = linkage.value(&name, element).ok_or_else(missing)?;
            self.write_constants(ClassLinkage::REGISTER, 4 * slot as usize, &value);
        }
        Ok(())
    }

    pub fn set(&mut self, state: &State) {
        let (fixed, raster) = (&mut self.fixed_function, &mut self.raster);
        match *state {
            State::AlphaTest(test, with) => fixed.alpha_test = Some((test, Parameter::Value(with))),
            State::Bump(stage, bump) => fixed.bump.get_or_insert_default()[stage] = bump,
            State::Instance(slot, ref name, element) => {
                self.instances.insert(slot, (name.clone(), element));
            }
            State::Projection(stage, on) => {
                self.projected = self.projected & !(1 << stage) | u32::from(on) << stage
            }
            State::ClipPlane(index, plane) => {
                fixed.clip_planes[index] = plane.map(Parameter::Value)
            }
            State::DepthBounds(min, max) => raster.depth_bounds = Some((min, max)),
            State::DepthTest(test) => raster.depth_test = test,
            State::FlatShading(flat) => fixed.flat_shading = flat,
            State::Fog(fog) => {
                fixed.fog = fog.map(|(fog, _)| fog);
                fixed.fog_source = fog.map_or(FogSource::Fog, |(_, source)| source);
            }
            State::FogColour(colour) => self.fog_colour = colour,
            State::PointSize { size, min, max } => {
                [fixed.point_size, fixed.point_size_min, fixed.point_size_max] =
                    [size, min, max].map(|size| Some(Parameter::Value(size)));
            }
            State::PointSprite(on) => fixed.point_sprite = on,
            State::SampleMask(mask) => raster.sample_mask = mask,
            State::Viewport(index, viewport) => {
                raster.viewports.resize(raster.viewports.len().max(index + 1), viewport);
                raster.viewports[index] = viewport;
            }
        }
        fixed.fog = fixed.fog.map(|fog| Fog { colour: Parameter::Value(self.fog_colour), ..fog });
    }

    /// Declares the vertices of one triangle that covers the target.
    pub fn set_up_quad(&mut self) -> DrawCall {
        let data = [-2.0, -2.0, -2.0, 4.0, 4.0, -2.0].map(f32::to_bits).to_vec();
        let vertices = ResourceDesc { data, ..ResourceDesc::new(Usage::Vertices) };
        self.declare(ResourceName::Vertices(0), vertices);
        let (format, semantic) = (vk::Format::R32G32_SFLOAT, "position".to_owned());
        self.layout =
            vec![InputElement { buffer: 0, format, size: 8, semantic, semantic_index: 0 }];
        DrawCall {
            topology: vk::PrimitiveTopology::TRIANGLE_LIST,
            patch_size: 0,
            vertices: 3,
            instances: 1,
            first_vertex: 0,
            first_instance: 0,
        }
    }

    /// Makes every declared resource, and binds the views among them.
    fn make_all(&mut self) -> Result {
        for name in Vec::from_iter(self.declared.keys().copied()) {
            let resource = self.resource(name)?;
            match name {
                ResourceName::Srv(index) => self.bindings.srvs.insert(index, resource),
                ResourceName::Uav(index) => self.bindings.uavs.insert(index, resource),
                _ => None,
            };
        }
        Ok(())
    }

    /// A description with all of the resource's data as it is now.
    fn contents(&mut self, name: ResourceName) -> Result<ResourceDesc> {
        let resource = self.resource(name)?;
        let mut desc = resource.desc.clone();
        if desc.usage == Usage::ReadWrite {
            let ([right, bottom, depth], layers) = match desc.extent {
                Extent::Buffer(texels) => ([texels, 1, 1], 1),
                Extent::Image { size, layers, .. } => (size, layers),
            };
            let read =
                |layer| self.device.read(&resource, Rect { left: 0, top: 0, right, bottom }, layer);
            desc.data = (0..depth * layers).map(read).collect::<Result<Vec<_>>>()?.concat();
        }
        Ok(desc)
    }

    /// Where a shader takes a buffer for a texture, it becomes a texture of one row.
    fn need_image(&mut self, name: ResourceName) -> Result {
        if let Some(&ResourceDesc { extent: Extent::Buffer(width), .. }) = self.declared.get(&name)
        {
            let desc = self.contents(name)?;
            self.declare(name, ResourceDesc { extent: Extent::plane(width, 1), ..desc });
        }
        Ok(())
    }

    pub fn dispatch_on_host(&mut self, module: &amdgpu::Module, groups: [u32; 3]) -> Result {
        let memory = module.table.iter().map(|entry| match entry.class {
            't' => self.contents(ResourceName::Srv(entry.register)),
            'u' => self.contents(ResourceName::Uav(entry.register)),
            _ => {
                let data =
                    self.bindings.constants.get(&entry.register).cloned().unwrap_or_default();
                Ok(ResourceDesc { data, ..ResourceDesc::new(Usage::Read) })
            }
        });
        let memory = host::dispatch(module, memory.collect::<Result<_>>()?, groups)?;
        for (entry, desc) in module.table.iter().zip(memory).filter(|(entry, _)| entry.class == 'u')
        {
            self.declare(ResourceName::Uav(entry.register), desc);
        }
        Ok(())
    }

    pub fn dispatch(&mut self, program: &Program<D::Code>, groups: [u32; 3]) -> Result {
        for image in program.descriptors.iter().filter(|it| it.kind == DescriptorKind::StorageImage)
        {
            self.need_image(ResourceName::Uav(image.register.index))?;
        }
        self.make_all()?;
        self.device.dispatch(program, &self.bindings, groups)
    }

    /// `stages` starts with the vertex shader. Pixels outside `scissor` may be left as they are.
    pub fn draw(
        &mut self,
        stages: &[Program<D::Code>],
        call: DrawCall,
        scissor: Option<Rect>,
    ) -> Result {
        self.need_target();
        self.make_all()?;
        let made = |name| self.made.get(&name).map(Rc::as_ref);
        let mut targets: Vec<_> = (0..8).map(|index| made(ResourceName::Target(index))).collect();
        while targets.pop_if(|target| target.is_none()).is_some() {}
        let (inputs, strides) = self.vertex_inputs(&stages[0].inputs)?;
        let buffers = (0..).zip(strides).map(|(slot, stride)| {
            Ok((
                made(ResourceName::Vertices(slot)).ok_or(format!("vb {slot} is not declared"))?,
                stride,
            ))
        });
        let draw = Draw {
            stages,
            call,
            inputs,
            vertex_buffers: buffers.collect::<Result<_>>()?,
            targets,
            depth: made(ResourceName::Depth),
            state: &self.raster,
            // Every pixel can show in a UAV.
            scissor: scissor.filter(|_| self.bindings.uavs.is_empty()),
        };
        self.device.draw(&draw, &self.bindings)
    }

    /// Matches the input layout to a vertex shader by semantic. Also gives each buffer's stride.
    fn vertex_inputs(&self, wanted: &[Attribute]) -> Result<(Vec<VertexInput>, Vec<u32>)> {
        let (mut inputs, mut strides) = (Vec::new(), Vec::new());
        // The fixed-function `POSITION` has a second name, in either place.
        let name =
            |semantic: &str| semantic.to_ascii_lowercase().replace("sv_position", "position");
        for element in &self.layout {
            let InputElement { buffer, format, size, .. } = *element;
            strides.resize(strides.len().max(buffer as usize + 1), 0);
            let offset = strides[buffer as usize];
            strides[buffer as usize] += size;
            let input = wanted.iter().find(|input| {
                name(&input.semantic) == name(&element.semantic)
                    && input.semantic_index == element.semantic_index
            });
            inputs.extend(input.map(|it| VertexInput {
                location: it.location,
                buffer,
                format,
                offset,
            }));
        }
        match wanted.iter().find(|it| inputs.iter().all(|fed| fed.location != it.location)) {
            Some(it) => {
                Err(format!("the layout lacks {}{}", it.semantic, it.semantic_index).into())
            }
            None if inputs.is_empty() => Ok((inputs, Vec::new())),
            None => Ok((inputs, strides)),
        }
    }

    /// With `counts_values`, as in vkd3d's probes for shader model 6, a buffer's index counts in values, not texels.
    pub fn probe(&mut self, probe: &Probe, counts_values: bool) -> Result {
        let resource = self.resource(probe.resource)?;
        let (mut rect, mut texel_words) = (probe.rect, resource.desc.texel_size as usize / 4);
        let wanted = probe.expected.len() * probe.scalar.words();
        let is_buffer = matches!(resource.desc.extent, Extent::Buffer(_));
        if is_buffer && counts_values {
            let first = rect.left as usize * wanted;
            rect.left = (first / texel_words) as u32;
            rect.right = (first + wanted).div_ceil(texel_words) as u32;
            let words = self.device.read(&resource, rect, probe.layer)?;
            return Ok(compare::check(probe, &words[first % texel_words..][..wanted], wanted)?);
        }
        if is_buffer && wanted > texel_words {
            // In a buffer, a value may run on over the next texels.
            rect.right = rect.left.saturating_add(wanted.div_ceil(texel_words) as u32);
            texel_words *= wanted.div_ceil(texel_words);
        }
        Ok(compare::check(probe, &self.device.read(&resource, rect, probe.layer)?, texel_words)?)
    }
}
