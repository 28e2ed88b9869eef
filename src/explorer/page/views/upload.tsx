import { Upload } from 'lucide-preact';
import type { VNode } from 'preact';
import { useLocation } from 'preact-iso/router';
import { useState } from 'preact/hooks';
import type { TextResult } from '../../../api/served/shapes.js';
import { allTables, post } from '../lib/client.js';
import { bytes, plural } from '../lib/format.js';
import { useLake, useLoad, useTask } from '../lib/hooks.js';
import { DEFAULT_CATALOG, DEFAULT_SCHEMA, shortName } from '../lib/sql.js';
import { browseUrl, withQuery } from '../lib/urls.js';
import { Grid } from '../parts/grid.js';
import { Card, Header } from '../parts/layout.js';
import { Loaded, Problem } from '../parts/states.js';

function nameFor(file: File): string {
  return file.name
    .replace(/\..*/, '')
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, '_');
}

function Import({ file }: { file: File }): VNode {
  const { about, changed } = useLake();
  const { route } = useLocation();
  const [name, setName] = useState(
    about.onlyTable ? shortName(about.onlyTable).join('.') : nameFor(file),
  );
  const parts = name.trim().toLowerCase().split('.');
  const table = [
    ...[DEFAULT_CATALOG, DEFAULT_SCHEMA].slice(0, Math.max(3 - parts.length, 0)),
    ...parts,
  ];
  const tables = useLoad('tables', allTables).data;
  const exists = tables?.some((other) => other.join('.') === table.join('.'));
  const preview = useLoad('preview', (signal) =>
    post<TextResult>(withQuery('upload', { fileName: file.name }), file, signal),
  );
  const task = useTask();
  const submit = (event: Event): void => {
    event.preventDefault();
    task.start(async (signal) => {
      await post(
        withQuery('upload', {
          fileName: file.name,
          [exists ? 'append' : 'create']: JSON.stringify(table),
        }),
        file,
        signal,
      );
      route(browseUrl([...table, 'data']));
      changed(`Imported ${file.name}.`);
    });
  };
  return (
    <>
      <form class="row" onSubmit={submit}>
        <label class="field grow">
          <span>Table</span>
          <input
            required
            list="tables"
            value={name}
            onInput={({ currentTarget }) => setName(currentTarget.value)}
          />
        </label>
        <datalist id="tables">
          {tables?.map((other) => (
            <option value={shortName(other).join('.')} />
          ))}
        </datalist>
        <button class="primary" disabled={!tables || !preview.data || task.isRunning}>
          {task.isRunning ? 'Importing…' : exists ? 'Append rows' : 'Create table'}
        </button>
      </form>
      {task.failure && <Problem failure={task.failure} />}
      <Card
        title="Preview"
        tools={
          preview.data && (
            <span class="muted">
              {preview.data.isTruncated && 'First '}
              {plural(preview.data.rows.length, 'row')}
            </span>
          )
        }
      >
        <Loaded value={preview}>{(result) => <Grid result={result} />}</Loaded>
      </Card>
    </>
  );
}

export function UploadView(): VNode {
  const [file, setFile] = useState<File>();
  return (
    <>
      <Header title="Upload a file" />
      <label class="drop">
        <Upload />
        <strong>{file?.name ?? 'Drop a file here, or choose one'}</strong>
        <span class="muted">
          {file
            ? bytes(file.size)
            : 'CSV, JSON or Parquet, up to 1 GB. You see its rows before anything is written.'}
        </span>
        <input
          type="file"
          aria-label="File"
          onChange={({ currentTarget }) => setFile(currentTarget.files?.[0])}
        />
      </label>
      {file && <Import key={file} file={file} />}
    </>
  );
}
