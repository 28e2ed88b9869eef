import { setPublishing } from '../../catalog/publishing.js';
import type { PipelineStatement } from '../../sql/statements/pipeline.js';
import { NO_RESULT } from '../outcome.js';
import type { Handlers } from '../outcome.js';
import { LINEAGE_HANDLERS } from './lineage.js';

export const PIPELINE_HANDLERS: Handlers<PipelineStatement> = {
  ...LINEAGE_HANDLERS,

  async setPublishing({ job, names }, { schema, mode }) {
    await setPublishing(job, names.warehouse, names.qualify(schema, 2), mode);
    return NO_RESULT;
  },
};
