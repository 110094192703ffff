//! Image types, and the loads, stores and queries that need no sampler.

use ferrofx_ir::types::Dimension;
use ferrofx_ir::{Inst, Operand, Origin, ResourceId, SAMPLE_POSITIONS, TexelKind, Usage};
use smallvec::SmallVec;
use spirv::{Capability, Dim, ImageOperands, Op as Spv, StorageClass};

use super::descriptor::{DescriptorPointer, DescriptorType, ImageType};
use crate::emitter::Emitter;
use crate::language::Need;
use crate::slots::register_of;
use crate::types::{Id, Num, Ptr, Val, ValueType};
use crate::{DescriptorKind, Features, ImageFormat, Parameter, UavFormats};

#[derive(Clone, Copy)]
pub(super) struct Image {
    pub id: Id,
    pub ty: ImageType,
}

impl ImageType {
    fn is_wide(self) -> bool {
        matches!(self.num, Num::Int64 | Num::Uint64)
    }

    fn has_levels(self) -> bool {
        !self.is_storage && !self.dimension.is_multisampled() && self.dimension != Dimension::Buffer
    }
}

pub(super) fn texel_num(texel: TexelKind) -> Num {
    match texel {
        TexelKind::Float | TexelKind::Unorm | TexelKind::Snorm => Num::Float,
        TexelKind::Int => Num::Int,
        TexelKind::Uint | TexelKind::Double => Num::Uint,
        TexelKind::Int64 => Num::Int64,
        TexelKind::Uint64 => Num::Uint64,
    }
}

pub(super) fn declared_format(texel: TexelKind, lanes: u8) -> ImageFormat {
    use ImageFormat::*;
    let formats = match texel {
        TexelKind::Float => [R32f, Rg32f, Rgba32f],
        TexelKind::Unorm => [R8, Rg8, Rgba8],
        TexelKind::Snorm => [R8Snorm, Rg8Snorm, Rgba8Snorm],
        TexelKind::Int => [R32i, Rg32i, Rgba32i],
        TexelKind::Uint => [R32ui, Rg32ui, Rgba32ui],
        TexelKind::Double => [Rg32ui, Rgba32ui, Rgba32ui],
        TexelKind::Int64 => [R64i; 3],
        TexelKind::Uint64 => [R64ui; 3],
    };
    formats[usize::from(lanes.clamp(1, 3)) - 1]
}

impl Emitter<'_> {
    pub(super) fn sampled_image(
        &mut self,
        dimension: Dimension,
        texel: TexelKind,
    ) -> DescriptorType {
        self.image_contents(dimension, texel, false, None)
    }

    /// DXC gives a read-only typed buffer a format too.
    pub(super) fn read_only_view(
        &mut self,
        id: ResourceId,
        dimension: Dimension,
        texel: TexelKind,
    ) -> DescriptorType {
        let has_format = self.dxc.is_some() && dimension == Dimension::Buffer;
        let format = has_format.then(|| self.chosen_format(id, texel)).flatten();
        if format.is_some_and(ImageFormat::is_extended) {
            self.w.capability(Capability::StorageImageExtendedFormats);
        }
        self.image_contents(dimension, texel, false, format)
    }

    pub(super) fn typed_uav(
        &mut self,
        id: ResourceId,
        dimension: Dimension,
        texel: TexelKind,
        lanes: u8,
    ) -> DescriptorType {
        let usage = self.shader.interface.resources[id].usage;
        let keeps_bits = usage.contains(Usage::ATOMIC)
            && texel == TexelKind::Float
            && !self.has(Features::FLOAT_IMAGE_ATOMICS);
        let chosen = self.chosen_format(id, texel);
        let texel = if keeps_bits { TexelKind::Uint } else { texel };
        let is_normalised = matches!(texel, TexelKind::Unorm | TexelKind::Snorm);
        let word = declared_format(if is_normalised { TexelKind::Float } else { texel }, 1);
        // Bytecode does not say how many lanes the source declared.
        let may_be_r32 = lanes == 1 || self.shader.origin == Origin::Bytecode;
        let format = match self.options.uav_formats {
            _ if usage.contains(Usage::ATOMIC) => Some(word),
            _ if chosen.is_some() => chosen,
            UavFormats::R32WhenRead if usage.contains(Usage::READ) && may_be_r32 => Some(word),
            UavFormats::Declared => match declared_format(texel, lanes) {
                format if format.is_extended() && !self.is_core(Need::ExtendedFormats) => {
                    Some(declared_format(texel, 4))
                }
                format => Some(format),
            },
            UavFormats::Unknown | UavFormats::R32WhenRead => None,
        };
        if format.is_none() && usage.contains(Usage::READ) {
            self.w.capability(Capability::StorageImageReadWithoutFormat);
        }
        if format.is_none() && usage.contains(Usage::WRITTEN) {
            self.w.capability(Capability::StorageImageWriteWithoutFormat);
        }
        if format.is_some_and(ImageFormat::is_extended) {
            self.w.capability(Capability::StorageImageExtendedFormats);
        }
        self.image_contents(dimension, texel, true, format)
    }

    /// The format that the caller gave this UAV.
    pub(super) fn chosen_format(
        &mut self,
        id: ResourceId,
        texel: TexelKind,
    ) -> Option<ImageFormat> {
        let (resource, stage) = (&self.shader.interface.resources[id], self.shader.profile.stage);
        let register = self.slots.of(id, false).map(|it| it.register).or(register_of(resource))?;
        let mut formats = self.options.formats.iter();
        let format = match resource.vulkan.as_ref().and_then(|it| it.format.as_deref()) {
            Some("unknown") => return None,
            Some(name) => ImageFormat::from_attribute(name).or_else(|| {
                self.fail_at(resource.span, format!("there is no image format `{name}`"));
                None
            })?,
            None if self.dxc.is_some() => {
                return self.dxc_format(resource).filter(|it| it.num() == texel_num(texel));
            }
            None => formats.rfind(|it| it.0.fits(stage, &resource.name, register))?.1,
        };
        let why = if format.num() != texel_num(texel) {
            "does not suit the type of its texels"
        } else if resource.usage.contains(Usage::ATOMIC) && format != declared_format(texel, 1) {
            "has no atomics"
        } else {
            return Some(format);
        };
        let message = format!("`{}` cannot be `{}`, which {why}", resource.name, format.name());
        self.refuse_options(resource.span, message);
        None
    }

    /// A texel buffer of words that can be written.
    pub(super) fn writable_words(&mut self) -> DescriptorType {
        self.image_contents(Dimension::Buffer, TexelKind::Uint, true, Some(ImageFormat::R32ui))
    }

    fn image_contents(
        &mut self,
        dimension: Dimension,
        texel: TexelKind,
        is_storage: bool,
        format: Option<ImageFormat>,
    ) -> DescriptorType {
        use {Capability::*, Dimension as D};
        let (dim, capabilities) = match dimension {
            D::Buffer => (Dim::DimBuffer, [SampledBuffer, ImageBuffer]),
            _ if self.is_row(dimension) => (Dim::Dim2D, [Shader; 2]),
            D::Texture1D | D::Texture1DArray => (Dim::Dim1D, [Sampled1D, Image1D]),
            D::Texture2D | D::Texture2DArray | D::Texture2DMs | D::Texture2DMsArray => {
                (Dim::Dim2D, [Shader; 2])
            }
            D::Texture3D => (Dim::Dim3D, [Shader; 2]),
            D::Cube => (Dim::DimCube, [Shader; 2]),
            D::CubeArray => (Dim::DimCube, [SampledCubeArray, ImageCubeArray]),
        };
        self.w.capability(capabilities[usize::from(is_storage)]);
        if is_storage && dimension.is_multisampled() {
            self.w.capability(StorageImageMultisample);
            self.w.capability(if dimension.is_array() { ImageMSArray } else { Shader });
        }
        let num = texel_num(texel);
        if matches!(num, Num::Int64 | Num::Uint64) {
            self.w.extension("SPV_EXT_shader_image_int64", Int64ImageEXT);
        }
        let operands = [
            self.w.ty(num.into()),
            dim as u32,
            self.depth_operand(),
            dimension.is_array().into(),
            dimension.is_multisampled().into(),
            1 + u32::from(is_storage),
            format.map_or(spirv::ImageFormat::Unknown as u32, ImageFormat::operand),
        ];
        let id = self.w.shared_type(Spv::TypeImage, &operands);
        let kind = match (dimension, is_storage) {
            (D::Buffer, false) => DescriptorKind::UniformTexelBuffer,
            (D::Buffer, true) => DescriptorKind::StorageTexelBuffer,
            (_, false) => DescriptorKind::SampledImage,
            (_, true) => DescriptorKind::StorageImage,
        };
        DescriptorType {
            ty: id,
            kind: Some(kind),
            class: StorageClass::UniformConstant,
            image: Some(ImageType { id, dimension, num, is_storage, format }),
        }
    }

    /// DXC does not say whether an image holds depths.
    pub(super) fn depth_operand(&self) -> u32 {
        if self.dxc.is_some() { 2 } else { 0 }
    }

    /// A view that is used without a sampler.
    pub(super) fn access_view(&mut self, handle: Operand) -> DescriptorPointer {
        self.access_combined(handle, None).unwrap_or_else(|| self.access(handle))
    }

    pub(super) fn image_type(&mut self, access: DescriptorPointer) -> ImageType {
        access.contents.image.unwrap_or_else(|| {
            self.fail("this operation needs a texture or a typed view");
            ImageType {
                id: 0,
                dimension: Dimension::Buffer,
                num: Num::Uint,
                is_storage: false,
                format: None,
            }
        })
    }

    pub(super) fn image(&mut self, access: DescriptorPointer) -> Image {
        let (mut id, ty) = (self.load_descriptor(access), self.image_type(access));
        if access.contents.kind == Some(DescriptorKind::CombinedImageSampler) {
            id = self.w.result(Spv::Image, ty.id, &[id]);
        }
        Image { id, ty }
    }

    /// GLSL's queries and coordinates are signed, so these are too.
    fn query(&mut self, op: Spv, lanes: usize, operands: &[Id]) -> Val {
        self.w.capability(Capability::ImageQuery);
        let signed = self.w.op(op, Num::Int.by(lanes), operands);
        self.w.cast(signed, Num::Uint)
    }

    /// The sizes, and then the layers.
    pub(super) fn size(&mut self, image: Image, level: Option<Val>) -> Val {
        let dimension = image.ty.dimension;
        let is_cube = matches!(dimension, Dimension::Cube | Dimension::CubeArray);
        let lanes = dimension.coordinates() - usize::from(is_cube);
        let is_row = self.is_row(dimension);
        let queried = lanes + usize::from(is_row);
        let size = match level.map(|level| self.w.cast(level, Num::Int)) {
            Some(level) => self.query(Spv::ImageQuerySizeLod, queried, &[image.id, level.id]),
            None => self.query(Spv::ImageQuerySize, queried, &[image.id]),
        };
        if is_row { self.w.swizzle(size, &[0, 2][..lanes]) } else { size }
    }

    /// A level or sample that is safe to use, and whether it is the one asked for.
    fn checked_level(
        &mut self,
        image: Image,
        level: Option<Operand>,
        must_check: bool,
    ) -> (Option<Val>, Option<Val>) {
        let (count, need) = match image.ty {
            ty if ty.has_levels() => (Spv::ImageQueryLevels, Need::QueryLevels),
            ty if ty.dimension.is_multisampled() => (Spv::ImageQuerySamples, Need::QuerySamples),
            _ => return (None, None),
        };
        let Some(level) = level.filter(|&level| self.constant(level) != Some(0)) else {
            return (Some(self.w.zero(Num::Int.into())), None);
        };
        let level = self.operand_as(level, Num::Int);
        let in_range = (must_check && self.is_core(need)).then(|| {
            let (level, count) = (self.w.cast(level, Num::Uint), self.query(count, 1, &[image.id]));
            self.w.compare(Spv::ULessThan, level, count)
        });
        (Some(self.w.zero_unless(in_range, level)), in_range)
    }

    pub fn load_texel(&mut self, inst: &Inst) -> Val {
        let mut coordinates = self.operand(inst.arg(1));
        if let Some(mut offset) = self.optional(inst.arg(3)) {
            if !self.body.is_constant(inst.arg(3)) {
                offset = self.wrapped_offset(offset, super::sample::OFFSET_BITS);
            }
            let offset = self.w.resize(offset, coordinates.shape.lanes());
            coordinates = self.w.binary(Spv::IAdd, coordinates, offset);
        }
        self.read_texel(inst.arg(0), coordinates, inst.arg(2).get())
    }

    pub(super) fn read_texel(
        &mut self,
        handle: Operand,
        coordinates: Val,
        level: Option<Operand>,
    ) -> Val {
        if let Some(texel) = self.read_stored_texel(handle, coordinates) {
            return texel;
        }
        let (access, must_check) = (self.access_view(handle), !self.options.robust_device);
        let image = self.image(access);
        let coordinates = self.w.resize(coordinates, image.ty.dimension.coordinates());
        let (level, has_level) = self.checked_level(image, level, must_check);
        let inside = must_check.then(|| {
            let size = self.size(image, level.filter(|_| image.ty.has_levels()));
            let size = self.w.resize(size, coordinates.shape.lanes());
            self.w.all_below(coordinates, size)
        });
        // Outside an image Vulkan reads an undefined texel, but outside a buffer it may do anything.
        let is_buffer = image.ty.dimension == Dimension::Buffer;
        let coordinates = self.w.zero_unless(inside.filter(|_| is_buffer), coordinates);
        let in_range = self.w.both(inside, has_level);
        let mut texel = self.fetch(image, coordinates, level);
        if image.ty.is_wide() {
            let number = self.w.lane(texel, 0);
            texel = self.w.op(Spv::Bitcast, Num::Uint.by(2), &[number.id]);
        }
        self.w.zero_unless(in_range, texel)
    }

    /// Reads one texel, with no check. `level` is the sample, if the image has those.
    pub(super) fn fetch(&mut self, image: Image, coordinates: Val, level: Option<Val>) -> Val {
        let coordinates = self.w.cast(coordinates, Num::Int);
        let coordinates = self.in_row(image.ty.dimension, coordinates);
        let mut operands = SmallVec::<[u32; 4]>::from_slice(&[image.id, coordinates.id]);
        let kind = if image.ty.has_levels() { ImageOperands::LOD } else { ImageOperands::SAMPLE };
        operands.extend(level.into_iter().flat_map(|level| [kind.bits(), level.id]));
        let shape = image.ty.num.by(4);
        let [plain, sparse] = match image.ty.is_storage {
            true => [Spv::ImageRead, Spv::ImageSparseRead],
            false => [Spv::ImageFetch, Spv::ImageSparseFetch],
        };
        if image.ty.dimension == Dimension::Buffer {
            return self.w.op(plain, shape, &operands);
        }
        self.fetch_op([plain, sparse], shape, &operands)
    }

    /// Uses the sparse form of an instruction if the body reads its status.
    pub(super) fn fetch_op(
        &mut self,
        [plain, sparse]: [Spv; 2],
        shape: ValueType,
        operands: &[u32],
    ) -> Val {
        if !self.resources.statuses.contains_key(&self.at) {
            return self.w.op(plain, shape, operands);
        }
        self.w.capability(Capability::SparseResidency);
        let members = [self.w.ty(Num::Int.into()), self.w.ty(shape)];
        let ty = self.w.shared_type(Spv::TypeStruct, &members);
        let pair = self.w.result(sparse, ty, operands);
        let code = self.w.op(Spv::CompositeExtract, Num::Int.into(), &[pair, 0]);
        let resident = self.w.op(Spv::ImageSparseTexelsResident, Num::Bool.into(), &[code.id]);
        self.resources.statuses.insert(self.at, Some(resident));
        self.w.op(Spv::CompositeExtract, shape, &[pair, 1])
    }

    /// 1 if resident, and otherwise 0. Vulkan has no such feedback for buffers, which count as resident.
    pub fn status(&mut self, inst: &Inst) -> Val {
        let (resident, one) = (self.resources.statuses[&inst.arg(0).value()], self.w.uint(1));
        self.w.zero_unless(resident, one)
    }

    /// Whether a UAV has a texel, unless the device checks that.
    pub(super) fn texel_in_range(
        &mut self,
        access: DescriptorPointer,
        coordinates: Val,
    ) -> Option<Val> {
        if access.contents.image.is_none() {
            return self.has_stored_texel(access, coordinates);
        }
        (!self.options.robust_device).then(|| {
            let image = self.image(access);
            let size = self.size(image, None);
            let coordinates = self.w.resize(coordinates, size.shape.lanes());
            self.w.all_below(coordinates, size)
        })
    }

    pub fn store_texel(&mut self, inst: &Inst) {
        if self.write_stored_texel(inst).is_some() {
            return;
        }
        let (access, coordinates) = (self.access(inst.arg(0)), self.operand(inst.arg(1)));
        let image = self.image(access);
        // Vulkan always drops a write outside an image, but not one outside a buffer.
        let is_buffer = image.ty.dimension == Dimension::Buffer;
        let in_range = if is_buffer { self.texel_in_range(access, coordinates) } else { None };
        let texel = if image.ty.is_wide() {
            let words = self.operand_as(inst.arg(2).truncate(2), Num::Uint);
            self.w.op(Spv::Bitcast, image.ty.num.into(), &[words.id])
        } else {
            self.operand_as(inst.arg(2), image.ty.num)
        };
        let condition = self.may_write(in_range);
        let guard = self.w.begin_if(condition);
        self.write_texel(image, coordinates, texel);
        self.w.end_if(guard);
    }

    /// If the image has samples, one follows the coordinates.
    pub(super) fn write_texel(&mut self, image: Image, coordinates: Val, texel: Val) {
        let (coordinates, texel) = (self.w.cast(coordinates, Num::Int), self.w.resize(texel, 4));
        if image.ty.dimension.is_multisampled() {
            let lanes = image.ty.dimension.coordinates();
            let (sample, place) =
                (self.w.lane(coordinates, lanes), self.w.resize(coordinates, lanes));
            let operands = [image.id, place.id, texel.id, ImageOperands::SAMPLE.bits(), sample.id];
            return self.w.code.push(Spv::ImageWrite, &operands);
        }
        let coordinates = self.in_row(image.ty.dimension, coordinates);
        self.w.code.push(Spv::ImageWrite, &[image.id, coordinates.id, texel.id]);
    }

    pub(super) fn texel_pointer(&mut self, access: DescriptorPointer, coordinates: Val) -> Ptr {
        let (image, class) = (self.image_type(access), StorageClass::Image);
        let coordinates = self.w.resize(coordinates, image.dimension.coordinates());
        let (coordinates, sample) = (self.w.cast(coordinates, Num::Int), self.w.uint(0));
        let coordinates = self.in_row(image.dimension, coordinates);
        let pointee = self.w.ty(image.num.into());
        let ty = self.w.pointer(class, pointee);
        let id =
            self.w.result(Spv::ImageTexelPointer, ty, &[access.pointer, coordinates.id, sample.id]);
        Ptr { id: self.mark(access, id), class, shape: image.num.into() }
    }

    pub fn query_size(&mut self, inst: &Inst) -> Val {
        let access = self.access_view(inst.arg(0));
        if self.stored_format(self.body[inst.arg(0)].resource()).is_some() {
            return self.length(access);
        }
        let image = self.image(access);
        let (level, in_range) = match image.ty.has_levels() {
            true => self.checked_level(image, inst.arg(1).get(), true),
            false => (None, None),
        };
        let size = self.size(image, level);
        let size = self.w.zero_unless(in_range, size);
        let levels = match image.ty.has_levels() && self.live_lanes().has(3) {
            true => self.query(Spv::ImageQueryLevels, 1, &[image.id]),
            false => self.w.uint(1),
        };
        let size = self.w.resize(size, 3);
        self.w.join(&[size, levels])
    }

    /// The samples of a texture, or without one, of the rasterizer.
    pub fn query_samples(&mut self, texture: Operand) -> Val {
        let Some(texture) = texture.get() else {
            return self.parameter(
                self.options.fixed_function.sample_count.unwrap_or(Parameter::Specialized(0)),
            );
        };
        let access = self.access_view(texture);
        match self.image(access) {
            image if image.ty.dimension.is_multisampled() => {
                self.query(Spv::ImageQuerySamples, 1, &[image.id])
            }
            _ => self.w.uint(1),
        }
    }

    pub fn sample_position(&mut self, inst: &Inst) -> Val {
        let (count, sample) = (self.query_samples(inst.arg(0)), self.operand(inst.arg(1)));
        let coordinate = |sixteenths: i8| (f32::from(sixteenths) / 16.0).to_bits();
        let table =
            self.table(2, &SAMPLE_POSITIONS.map(|[x, y]| [coordinate(x), coordinate(y), 0, 0]));
        // The pattern for n samples starts at n - 1, and any other place gives zero.
        let (exists, first) = (
            self.w.compare(Spv::ULessThan, sample, count),
            self.w.binary_with(Spv::ISub, count, 1),
        );
        let index = self.w.binary(Spv::IAdd, first, sample);
        let index = self.w.at_most(index, SAMPLE_POSITIONS.len() as u32);
        let index = self.w.zero_unless(Some(exists), index);
        self.w.load(table, &[index.id])
    }
}
