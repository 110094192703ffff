import type { ImageLayout, Resource } from "ferrofx";

import { element } from "../dom";
import { type Pipeline, type Program, type Renderer, TRIANGLE } from "./program";
import { testCard } from "./test-card";

export async function webGpuRenderer(): Promise<Renderer | undefined> {
  const adapter = "gpu" in navigator ? await navigator.gpu.requestAdapter() : null;
  const device = await adapter?.requestDevice();
  const canvas = element("canvas");
  const context = device && canvas.getContext("webgpu");
  return device && context ? new WebGpu(device, canvas, context) : undefined;
}

function viewDimension({ dimension }: ImageLayout): GPUTextureViewDimension {
  return dimension.replace("_", "-") as GPUTextureViewDimension;
}

class WebGpu implements Renderer {
  readonly #format = navigator.gpu.getPreferredCanvasFormat();
  readonly #views = new Map<string, GPUTextureView>();
  readonly #triangle: GPUBuffer;
  readonly #sampler: GPUSampler;
  #loss?: string;

  constructor(
    private readonly device: GPUDevice,
    readonly canvas: HTMLCanvasElement,
    private readonly context: GPUCanvasContext,
  ) {
    context.configure({ device, format: this.#format });
    this.#triangle = device.createBuffer({
      size: TRIANGLE.byteLength,
      usage: GPUBufferUsage.VERTEX | GPUBufferUsage.COPY_DST,
    });
    device.queue.writeBuffer(this.#triangle, 0, TRIANGLE);
    const [linear, repeat] = ["linear", "repeat"] as const;
    this.#sampler = device.createSampler({
      ...{ minFilter: linear, magFilter: linear, mipmapFilter: linear },
      ...{ addressModeU: repeat, addressModeV: repeat, addressModeW: repeat },
    });
    void device.lost.then(({ message }) => (this.#loss = `the device was lost (${message}); reload the page`));
  }

  async load({ vertex, pixel, resources }: Program): Promise<Pipeline> {
    const { device } = this;
    const buffers = new Map<Resource, GPUBuffer>();
    const bound = (resource: Resource): [Partial<GPUBindGroupLayoutEntry>, GPUBindingResource] => {
      if (resource.image)
        return [{ texture: { viewDimension: viewDimension(resource.image) } }, this.#view(resource.image)];
      if (!resource.buffer) return [{ sampler: {} }, this.#sampler];
      const buffer = device.createBuffer({
        size: resource.buffer.size,
        usage: GPUBufferUsage.UNIFORM | GPUBufferUsage.COPY_DST,
      });
      buffers.set(resource, buffer);
      return [{ buffer: {} }, { buffer }];
    };
    const groupCount = Math.max(0, ...resources.map((it) => (it.set ?? 0) + 1));
    if (groupCount > device.limits.maxBindGroups) throw new Error("a register space is past the device's bind groups");

    const { groups, pipeline } = await this.#checked(() => {
      const groups = Array.from({ length: groupCount }, (_, set) => {
        const own = resources.filter((it) => it.set === set).map((it) => [it.binding, ...bound(it)] as const);
        const visibility = GPUShaderStage.FRAGMENT;
        const layout = device.createBindGroupLayout({
          entries: own.map(([binding, type]) => ({ ...type, binding, visibility })),
        });
        const entries = own.map(([binding, , resource]) => ({ binding, resource }));
        return { layout, group: device.createBindGroup({ layout, entries }) };
      });
      const pipeline = device.createRenderPipeline({
        layout: device.createPipelineLayout({ bindGroupLayouts: groups.map((it) => it.layout) }),
        vertex: {
          module: device.createShaderModule({ code: vertex }),
          buffers: [{ arrayStride: 8, attributes: [{ shaderLocation: 0, offset: 0, format: "float32x2" }] }],
        },
        fragment: { module: device.createShaderModule({ code: pixel }), targets: [{ format: this.#format }] },
        primitive: { frontFace: "cw" },
      });
      return { groups, pipeline };
    });

    const draw = async (contents: Map<Resource, ArrayBuffer>) => {
      await this.#checked(() => {
        for (const [resource, buffer] of buffers)
          device.queue.writeBuffer(buffer, 0, contents.get(resource) ?? new ArrayBuffer(0));
        const encoder = device.createCommandEncoder();
        const view = this.context.getCurrentTexture().createView();
        const pass = encoder.beginRenderPass({ colorAttachments: [{ view, loadOp: "clear", storeOp: "store" }] });
        pass.setPipeline(pipeline);
        groups.forEach(({ group }, set) => pass.setBindGroup(set, group));
        pass.setVertexBuffer(0, this.#triangle);
        pass.draw(3);
        pass.end();
        device.queue.submit([encoder.finish()]);
      });
      await device.queue.onSubmittedWorkDone();
    };
    return { draw, destroy: () => buffers.forEach((it) => it.destroy()) };
  }

  /** WebGPU reports errors later, and apart from the calls that caused them. */
  async #checked<T>(calls: () => T): Promise<T> {
    if (this.#loss) throw new Error(this.#loss);
    this.device.pushErrorScope("validation");
    const value = calls();
    const error = await this.device.popErrorScope();
    if (error) throw new Error(error.message);
    return value;
  }

  #view(image: ImageLayout): GPUTextureView {
    const known = this.#views.get(image.dimension);
    if (known) return known;
    const levels = testCard(image.dimension);
    const { size = 1, depth = 1 } = levels[0] ?? {};
    const texture = this.device.createTexture({
      size: [size, size, depth],
      dimension: image.dimension === "3d" ? "3d" : "2d",
      mipLevelCount: levels.length,
      format: "rgba8unorm",
      usage: GPUTextureUsage.TEXTURE_BINDING | GPUTextureUsage.COPY_DST,
    });
    levels.forEach(({ size, depth, texels }, mipLevel) => {
      this.device.queue.writeTexture({ texture, mipLevel }, texels, { bytesPerRow: 4 * size, rowsPerImage: size }, [
        size,
        size,
        depth,
      ]);
    });
    const view = texture.createView({ dimension: viewDimension(image) });
    this.#views.set(image.dimension, view);
    return view;
  }
}
