import type { PipelineStatement } from '../../sql/statements/pipeline.js';
import type { Handlers } from '../outcome.js';

export const PIPELINE_HANDLERS: Handlers<PipelineStatement> = {};
