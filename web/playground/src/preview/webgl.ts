// Our GLSL draws the top row first, as Direct3D does, and a canvas shows it last. So each frame is drawn aside, and copied
// upside down.

import type { ImageLayout, Resource } from "ferrofx";

import { element } from "../dom";
import { type Pipeline, type Program, type Renderer, TRIANGLE } from "./program";
import { testCard } from "./test-card";

const POLL_MS = 4;

export function webGlRenderer(): Renderer | undefined {
  const canvas = element("canvas");
  const gl = canvas.getContext("webgl2", { alpha: false, antialias: false, depth: false, preserveDrawingBuffer: true });
  return gl ? new WebGl(gl, canvas) : undefined;
}

class WebGl implements Renderer {
  readonly #textures = new Map<GLenum, WebGLTexture>();
  readonly #frame: WebGLFramebuffer;
  #frameSize = "";

  constructor(
    private readonly gl: WebGL2RenderingContext,
    readonly canvas: HTMLCanvasElement,
  ) {
    gl.bindBuffer(gl.ARRAY_BUFFER, gl.createBuffer());
    gl.bufferData(gl.ARRAY_BUFFER, TRIANGLE, gl.STATIC_DRAW);
    gl.vertexAttribPointer(0, 2, gl.FLOAT, false, 0, 0);
    gl.enableVertexAttribArray(0);
    this.#frame = gl.createFramebuffer();
    const colour = gl.createRenderbuffer();
    gl.bindFramebuffer(gl.FRAMEBUFFER, this.#frame);
    gl.bindRenderbuffer(gl.RENDERBUFFER, colour);
    gl.framebufferRenderbuffer(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, gl.RENDERBUFFER, colour);
  }

  async load({ vertex, pixel, resources }: Program): Promise<Pipeline> {
    const { gl } = this;
    const program = await this.#link(vertex, pixel);
    const buffers = new Map(resources.filter((it) => it.buffer).map((it) => [it, gl.createBuffer()]));
    gl.useProgram(program);
    for (const { target_name, binding, image } of resources) {
      const block = image ? gl.INVALID_INDEX : gl.getUniformBlockIndex(program, target_name);
      if (block !== gl.INVALID_INDEX) gl.uniformBlockBinding(program, block, binding);
      if (image) gl.uniform1i(gl.getUniformLocation(program, target_name), binding);
    }

    const draw = async (contents: Map<Resource, ArrayBuffer>) => {
      gl.useProgram(program);
      for (const [resource, buffer] of buffers) {
        gl.bindBufferBase(gl.UNIFORM_BUFFER, resource.binding, buffer);
        gl.bufferData(gl.UNIFORM_BUFFER, contents.get(resource) ?? null, gl.DYNAMIC_DRAW);
      }
      for (const { image, binding } of resources) if (image) this.#bindTexture(binding, image);
      this.#drawFrame();
      await this.#finished();
      const error = gl.getError();
      if (error !== gl.NO_ERROR) throw new Error(`drawing gave the error 0x${error.toString(16)}`);
    };
    const destroy = () => {
      gl.deleteProgram(program);
      buffers.forEach((it) => gl.deleteBuffer(it));
    };
    return { draw, destroy };
  }

  async #link(vertex: string, pixel: string): Promise<WebGLProgram> {
    const { gl } = this;
    const program = gl.createProgram();
    const shaders = [vertex, pixel].flatMap((text, at) => {
      const shader = gl.createShader(at === 0 ? gl.VERTEX_SHADER : gl.FRAGMENT_SHADER);
      if (!shader) return [];
      gl.shaderSource(shader, text);
      gl.compileShader(shader);
      gl.attachShader(program, shader);
      return [shader];
    });
    gl.linkProgram(program);
    // Asking for the result sooner would block the page while the driver compiles.
    const parallel = gl.getExtension("KHR_parallel_shader_compile");
    await this.#finished();
    if (parallel) await this.#until(() => gl.getProgramParameter(program, parallel.COMPLETION_STATUS_KHR) as boolean);
    const isLinked = gl.getProgramParameter(program, gl.LINK_STATUS) as boolean;
    const log = isLinked ? "" : shaders.map((it) => gl.getShaderInfoLog(it)).join("") || gl.getProgramInfoLog(program);
    shaders.forEach((it) => gl.deleteShader(it));
    if (isLinked) return program;
    gl.deleteProgram(program);
    throw new Error(log?.split("\n")[0]);
  }

  #drawFrame(): void {
    const { gl } = this;
    const { width, height } = this.canvas;
    if (this.#frameSize !== `${width}x${height}`) gl.renderbufferStorage(gl.RENDERBUFFER, gl.RGBA8, width, height);
    this.#frameSize = `${width}x${height}`;
    gl.bindFramebuffer(gl.FRAMEBUFFER, this.#frame);
    gl.viewport(0, 0, width, height);
    gl.clear(gl.COLOR_BUFFER_BIT);
    gl.drawArrays(gl.TRIANGLES, 0, 3);
    gl.bindFramebuffer(gl.DRAW_FRAMEBUFFER, null);
    gl.blitFramebuffer(0, 0, width, height, 0, height, width, 0, gl.COLOR_BUFFER_BIT, gl.NEAREST);
  }

  async #finished(): Promise<void> {
    const { gl } = this;
    const fence = gl.fenceSync(gl.SYNC_GPU_COMMANDS_COMPLETE, 0);
    gl.flush();
    await this.#until(() => !!fence && gl.getSyncParameter(fence, gl.SYNC_STATUS) === gl.SIGNALED);
    gl.deleteSync(fence);
  }

  async #until(isDone: () => boolean): Promise<void> {
    while (!isDone()) {
      if (this.gl.isContextLost()) throw new Error("the device was lost; reload the page");
      await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    }
  }

  #bindTexture(unit: number, { dimension }: ImageLayout): void {
    const { gl } = this;
    const targets: Partial<Record<string, GLenum>> = {
      cube: gl.TEXTURE_CUBE_MAP,
      "3d": gl.TEXTURE_3D,
      "2d_array": gl.TEXTURE_2D_ARRAY,
    };
    const target = targets[dimension] ?? gl.TEXTURE_2D;
    const known = this.#textures.get(target);
    const texture = known ?? gl.createTexture();
    gl.activeTexture(gl.TEXTURE0 + unit);
    gl.bindTexture(target, texture);
    if (known) return;

    this.#textures.set(target, texture);
    gl.texParameteri(target, gl.TEXTURE_MIN_FILTER, gl.LINEAR_MIPMAP_LINEAR);
    const faces =
      dimension === "cube" ? [0, 1, 2, 3, 4, 5].map((face) => gl.TEXTURE_CUBE_MAP_POSITIVE_X + face) : [target];
    const hasLayers = target === gl.TEXTURE_3D || target === gl.TEXTURE_2D_ARRAY;
    testCard("2d").forEach(({ size, texels }, level) => {
      if (hasLayers) gl.texImage3D(target, level, gl.RGBA8, size, size, 1, 0, gl.RGBA, gl.UNSIGNED_BYTE, texels);
      else
        for (const face of faces)
          gl.texImage2D(face, level, gl.RGBA8, size, size, 0, gl.RGBA, gl.UNSIGNED_BYTE, texels);
    });
  }
}
