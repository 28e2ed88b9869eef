import { Check, ChevronLeft, ChevronRight, Copy, Download } from 'lucide-preact';
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { call } from '../lib/client.js';
import { count } from '../lib/format.js';
import { useQuery, useTask } from '../lib/hooks.js';

const COPIED_MS = 1500;

export function CopyButton({ text, label }: { text: string; label: string }): VNode {
  const [isCopied, setCopied] = useState(false);
  const copy = async (): Promise<void> => {
    await navigator.clipboard.writeText(text);
    setCopied(true);
    setTimeout(() => setCopied(false), COPIED_MS);
  };
  return (
    <button class="icon" aria-label={label} title={label} onClick={() => void copy()}>
      {isCopied ? <Check /> : <Copy />}
    </button>
  );
}

export function DownloadButton({ sql, name }: { sql: string; name: string }): VNode {
  const task = useTask();
  const download = async (signal: AbortSignal): Promise<void> => {
    const href = URL.createObjectURL(await call('download', { sql }, signal));
    Object.assign(document.createElement('a'), { href, download: `${name}.csv` }).click();
    URL.revokeObjectURL(href);
  };
  return (
    <>
      {task.failure && (
        <span class="bad" role="alert">
          {task.failure.message}
        </span>
      )}
      <button onClick={task.isRunning ? task.cancel : () => task.start(download)}>
        <Download />
        {task.isRunning ? 'Cancel download' : 'Download CSV'}
      </button>
    </>
  );
}

/** Pages by an offset in the URL. */
export function Pager({
  total,
  size,
  name = 'offset',
}: {
  total: number;
  size: number;
  name?: string;
}): VNode | null {
  const { numberIn, update } = useQuery();
  const offset = numberIn(name) ?? 0;
  if (total <= size && offset === 0) return null;
  const go = (to: number) => () => update({ [name]: to > 0 ? to : undefined });
  return (
    <footer>
      <span>
        {count(Math.min(offset + 1, total))}–{count(Math.min(offset + size, total))} of{' '}
        {count(total)}
      </span>
      <button
        class="icon"
        aria-label="Previous page"
        disabled={offset === 0}
        onClick={go(offset - size)}
      >
        <ChevronLeft />
      </button>
      <button
        class="icon"
        aria-label="Next page"
        disabled={offset + size >= total}
        onClick={go(offset + size)}
      >
        <ChevronRight />
      </button>
    </footer>
  );
}

interface ChoiceProps<T> {
  readonly label: string;
  readonly value: T;
  readonly options: readonly (readonly [value: T, text: string])[];
  readonly onChange: (value: T) => void;
}

export function Segments<T>({ label, value, options, onChange }: ChoiceProps<T>): VNode {
  return (
    <div class="segments" role="group" aria-label={label}>
      {options.map(([option, text]) => (
        <button aria-pressed={option === value} onClick={() => onChange(option)}>
          {text}
        </button>
      ))}
    </div>
  );
}

export function Select({ label, value, options, onChange }: ChoiceProps<string>): VNode {
  return (
    <label class="field">
      <span>{label}</span>
      <select
        aria-label={label}
        value={value}
        onChange={({ currentTarget }) => onChange(currentTarget.value)}
      >
        {options.map(([option, text]) => (
          <option value={option}>{text}</option>
        ))}
      </select>
    </label>
  );
}

export function VersionInput({
  label,
  value,
  latest,
  onChange,
}: {
  label: string;
  value: number;
  latest: number;
  onChange: (version: number) => void;
}): VNode {
  return (
    <label class="field">
      <span>{label}</span>
      <input
        key={value}
        type="number"
        min={0}
        max={latest}
        required
        defaultValue={value}
        onChange={({ currentTarget }) =>
          currentTarget.reportValidity() && onChange(currentTarget.valueAsNumber)
        }
      />
    </label>
  );
}
