import { ChevronRight } from 'lucide-preact';
import type { ComponentChildren, VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import { browseUrl } from '../lib/urls.js';

interface HeaderProps {
  readonly title: string;
  /** The catalog and schema above it. */
  readonly within?: readonly string[];
  readonly badges?: ComponentChildren;
  readonly children?: ComponentChildren;
}

export function Header({ title, within = [], badges, children }: HeaderProps): VNode {
  useEffect(() => void (document.title = `${title} · Silt`), [title]);
  return (
    <header class="header">
      <div>
        {within.length > 0 && (
          <nav class="crumbs" aria-label="Breadcrumbs">
            {within.map((name, index) => (
              <>
                <a href={browseUrl(within.slice(0, index + 1))}>{name}</a>
                <ChevronRight />
              </>
            ))}
          </nav>
        )}
        <div class="row">
          <h1>{title}</h1>
          {badges}
        </div>
      </div>
      <div class="row">{children}</div>
    </header>
  );
}

export function Card({
  title,
  tools,
  children,
}: {
  title: string;
  tools?: ComponentChildren;
  children: ComponentChildren;
}): VNode {
  return (
    <section class="card" aria-label={title}>
      <header>
        <h2>{title}</h2>
        <div class="row">{tools}</div>
      </header>
      {children}
    </section>
  );
}

export type Entries = readonly (readonly [label: string, value: ComponentChildren])[];

/** Labelled values. Those with no value are left out. */
export function Facts({
  entries,
  kind = 'facts',
}: {
  entries: Entries;
  kind?: 'facts' | 'figures' | 'facts keys';
}): VNode {
  return (
    <dl class={kind}>
      {entries.map(
        ([label, value]) =>
          (value || value === '') && (
            <div>
              <dt>{label}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

/** A heading that starts with `#` is for numbers. */
export function Table({
  headings,
  children,
}: {
  headings: readonly (string | false)[];
  children: ComponentChildren;
}): VNode {
  return (
    <div class="scroll">
      <table>
        <thead>
          <tr>
            {headings.map(
              (heading) =>
                heading !== false && (
                  <th class={heading.startsWith('#') ? 'number' : undefined}>
                    {heading.replace(/^#/, '')}
                  </th>
                ),
            )}
          </tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </div>
  );
}
