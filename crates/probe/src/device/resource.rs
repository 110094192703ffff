//! Descriptions of buffers, images and samplers. Vulkan's enums name formats and modes for every device.

use ash::vk;
use ferrofx::spirv::Comparison;

/// A buffer or image that a device has made.
pub struct Resource<Storage> {
    pub desc: ResourceDesc,
    pub storage: Storage,
}

#[derive(Clone, Debug)]
pub struct ResourceDesc {
    pub usage: Usage,
    pub extent: Extent,
    pub format: vk::Format,
    /// In bytes. For a structured buffer, the stride.
    pub texel_size: u32,
    pub levels: u32,
    /// The buffer is also bound as its own counter, so that the count can be read.
    pub is_counter: bool,
    /// The buffer is addressed in bytes.
    pub is_raw: bool,
    /// Each level in turn, with all its layers. What is left out is zero.
    pub data: Vec<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Usage {
    Read,
    ReadWrite,
    Target,
    Depth,
    Vertices,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// This many texels, or all the data if that is more.
    Buffer(u32),
    Image {
        view: vk::ImageViewType,
        size: [u32; 3],
        layers: u32,
        samples: u32,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct SamplerDesc {
    /// For minifying, for magnifying, and between levels.
    pub linear: [bool; 3],
    pub address: [vk::SamplerAddressMode; 3],
    pub comparison: Option<Comparison>,
}

impl ResourceDesc {
    /// An empty buffer of four floats a texel, or one depth.
    pub fn new(usage: Usage) -> ResourceDesc {
        let (format, texel_size) = match usage {
            Usage::Depth => (vk::Format::D32_SFLOAT, 4),
            _ => (vk::Format::R32G32B32A32_SFLOAT, 16),
        };
        let (extent, data) = (Extent::Buffer(0), Vec::new());
        ResourceDesc {
            usage,
            extent,
            format,
            texel_size,
            levels: 1,
            is_counter: false,
            is_raw: false,
            data,
        }
    }
}

impl Extent {
    /// The texels of a level along each of three coordinates. Layers follow the image's own axes.
    pub fn edges(self, level: u32) -> [u32; 3] {
        match self {
            Extent::Buffer(texels) => [texels, 1, 1],
            Extent::Image { view, size, layers, .. } => {
                let [x, y, z] = size.map(|edge| (edge >> level).max(1));
                if view == vk::ImageViewType::TYPE_1D_ARRAY {
                    [x, layers, 1]
                } else {
                    [x, y, z * layers]
                }
            }
        }
    }

    /// A plain two-dimensional image.
    pub fn plane(width: u32, height: u32) -> Extent {
        let view = vk::ImageViewType::TYPE_2D;
        Extent::Image { view, size: [width, height, 1], layers: 1, samples: 1 }
    }
}

impl Default for SamplerDesc {
    fn default() -> Self {
        let address = [vk::SamplerAddressMode::CLAMP_TO_EDGE; 3];
        SamplerDesc { linear: [false; 3], address, comparison: None }
    }
}

/// Texels from `left` and `top` up to, but without, `right` and `bottom`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rect {
    pub left: u32,
    pub top: u32,
    pub right: u32,
    pub bottom: u32,
}

impl Rect {
    pub fn texel(x: u32, y: u32) -> Rect {
        Rect { left: x, top: y, right: x.saturating_add(1), bottom: y.saturating_add(1) }
    }

    /// The smallest rectangle that holds both.
    pub fn union(self, other: Rect) -> Rect {
        Rect {
            left: self.left.min(other.left),
            top: self.top.min(other.top),
            right: self.right.max(other.right),
            bottom: self.bottom.max(other.bottom),
        }
    }
}
