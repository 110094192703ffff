import { init } from "ferrofx";

import { messageOf } from "./errors";
import { JOBS } from "./jobs";

export interface Request {
  module: WebAssembly.Module;
  job: keyof typeof JOBS;
  argument: unknown;
}

export type Reply = { value: unknown } | { error: string };

const reply = (message: Reply) => postMessage(message);

onmessage = async ({ data }: MessageEvent<Request>) => {
  try {
    await init(data.module);
    reply({ value: JOBS[data.job](data.argument as never) });
  } catch (error) {
    reply({ error: messageOf(error) });
  }
};
