//! The attributes of statements, functions and declarations.

use super::Row;

pub(super) const COMMON: &[Row] = rows! {
    1 1 "[unroll]" "[unroll(count)]"
        => "Unrolls a loop completely. With `count`, it runs at most that many iterations.";
    1 1 "[loop]" => "Keeps a loop from being unrolled.";
    1 1 "[fastopt]" => "Tells FXC to spend less time on the analysis of a loop.";
    1 1 "[allow_uav_condition]" => "Lets a loop's exit depend on what it reads from a UAV.";
    1 1 "[branch]" => "Keeps an `if` or a `switch` as control flow, so that only the chosen side runs.";
    1 1 "[flatten]" => "Runs every side of an `if` or a `switch`, and selects among the results.";
    4 0 "[forcecase]" => "Keeps a `switch` as a `switch` instruction.";
    4 0 "[call]" => "Asks FXC to make a subroutine of each case of a `switch`.";
    4 0 "[numthreads(x, y, z)]" => "The size of a compute, mesh or amplification shader's group, in threads.";
    5 0 "[earlydepthstencil]" => "Runs the depth and stencil tests before the pixel shader, even if it writes UAVs.";
    4 0 "[clipplanes(plane, ...)]"
        => "Clips a vertex shader's positions by up to six `float4` uniforms, also on feature level 9.";
    4 0 "[maxvertexcount(count)]" => "The most vertices that one run of a geometry shader appends.";
    5 0 "[instance(count)]" => "Runs a geometry shader this many times for each primitive, up to 32.";
    5 0 "[domain(kind)]" => "The kind of patch that is tessellated: `\"tri\"`, `\"quad\"` or `\"isoline\"`.";
    5 0 "[partitioning(kind)]"
        => "How edges are divided: `\"integer\"`, `\"pow2\"`, `\"fractional_even\"` or `\"fractional_odd\"`.";
    5 0 "[outputtopology(kind)]"
        => "What the tessellator makes: `\"point\"`, `\"line\"`, `\"triangle_cw\"` or `\"triangle_ccw\"`. A mesh \
            shader makes `\"line\"` or `\"triangle\"`.";
    5 0 "[outputcontrolpoints(count)]" => "How many control points a hull shader puts out. It runs once for each.";
    5 0 "[patchconstantfunc(name)]"
        => "Names, in a string, the function that computes a patch's tessellation factors and constants.";
    5 0 "[maxtessfactor(factor)]" => "The greatest tessellation factor that a hull shader returns, from 1 to 64.";
    5 0 "[RootSignature(text)]"
        => "Embeds a Direct3D 12 root signature, which is checked against the shader's resources.";
    6 3 "[shader(stage)]"
        => "Makes a library's function an entry point of a stage, such as `\"compute\"` or `\"closesthit\"`.";
    6 6 "[WaveSize(size)]" "[WaveSize(least, most, [preferred])]"
        => "The number of lanes in a compute shader's waves. A range needs shader model 6.8.";
    6 7 "[WaveOpsIncludeHelperLanes]" => "Lets a pixel shader's helper lanes take part in wave operations.";
};

pub(super) const NEWER_DIALECTS: &[Row] = rows! {
    1 1 "[noinline]" => "Asks DXC to keep a function's calls. ferrofx inlines it all the same.";
    1 1 "[[vk::binding(binding, [set])]]"
        => "A resource's binding and descriptor set in Vulkan, in place of its register's.";
    1 1 "[[vk::counter_binding(binding)]]" => "The binding of a structured buffer's counter in Vulkan.";
    1 1 "[[vk::push_constant]]" => "Puts a struct or a constant buffer in Vulkan's push constants.";
    6 3 "[[vk::shader_record_ext]]" => "Puts a struct or a constant buffer in the record of the shader binding table.";
    6 3 "[[vk::shader_record_nv]]" => "An older name for `vk::shader_record_ext`.";
    1 1 "[[vk::constant_id(id)]]" => "Makes a scalar with a default value a specialisation constant.";
    6 0 "[[vk::input_attachment_index(index)]]" => "The input attachment that a `SubpassInput` reads.";
    1 1 "[[vk::image_format(format)]]" => "The format of a storage image or texel buffer, such as `\"rgba8\"`.";
    1 1 "[[vk::combinedImageSampler]]" => "Joins a texture and a sampler of one binding into a combined image sampler.";
    1 1 "[[vk::location(location)]]" => "The location of an input or output in Vulkan.";
    1 1 "[[vk::index(index)]]" => "Which input of dual-source blending a pixel shader's output is: 0 or 1.";
    1 1 "[[vk::builtin(name)]]"
        => "Makes an input or output one of Vulkan's built-ins, such as `\"PointSize\"` or `\"DrawIndex\"`.";
    1 1 "[[vk::offset(bytes)]]" => "The offset of a member in its struct or buffer.";
    6 0 "[[vk::aliased_pointer]]"
        => "Says that a `vk::BufferPointer` may overlap others, which ferrofx assumes of all.";
    1 1 "[[vk::post_depth_coverage]]"
        => "Leaves the samples that fail early depth and stencil tests out of `SV_Coverage`.";
    1 1 "[[vk::early_and_late_tests]]" => "Allows depth and stencil tests both before and after the pixel shader.";
    1 1 "[[vk::depth_unchanged]]" => "Promises that the depth that a pixel shader writes is the rasterizer's.";
    1 1 "[[vk::stencil_ref_unchanged_front]]" => "Promises that `SV_StencilRef` is the pipeline's, on front faces.";
    1 1 "[[vk::stencil_ref_greater_equal_front]]"
        => "Promises that `SV_StencilRef` is no less than the pipeline's, on front faces.";
    1 1 "[[vk::stencil_ref_less_equal_front]]"
        => "Promises that `SV_StencilRef` is no greater than the pipeline's, on front faces.";
    1 1 "[[vk::stencil_ref_unchanged_back]]" => "Promises that `SV_StencilRef` is the pipeline's, on back faces.";
    1 1 "[[vk::stencil_ref_greater_equal_back]]"
        => "Promises that `SV_StencilRef` is no less than the pipeline's, on back faces.";
    1 1 "[[vk::stencil_ref_less_equal_back]]"
        => "Promises that `SV_StencilRef` is no greater than the pipeline's, on back faces.";
};
