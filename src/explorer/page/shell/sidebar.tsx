import {
  Lock,
  Menu,
  Moon,
  PenLine,
  RotateCw,
  Search,
  SquareTerminal,
  Sun,
  Upload,
} from 'lucide-preact';
import type { VNode } from 'preact';
import { useLocation } from 'preact-iso/router';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { useLake } from '../lib/hooks.js';
import { Branch, Matches } from './tree.js';

const THEME_KEY = 'silt-theme';
const PREFERS_DARK = matchMedia('(prefers-color-scheme: dark)');

/** Follows the system until somebody chooses. */
function ThemeButton(): VNode {
  const preferred = (): string =>
    localStorage.getItem(THEME_KEY) ?? (PREFERS_DARK.matches ? 'dark' : 'light');
  const [theme, setTheme] = useState(preferred);
  useEffect(() => PREFERS_DARK.addEventListener('change', () => setTheme(preferred())), []);
  useLayoutEffect(() => void (document.documentElement.dataset.theme = theme), [theme]);
  const other = theme === 'dark' ? 'light' : 'dark';
  const choose = (): void => {
    localStorage.setItem(THEME_KEY, other);
    setTheme(other);
  };
  return (
    <button
      class="icon"
      aria-label={`Use the ${other} theme`}
      title={`Use the ${other} theme`}
      onClick={choose}
    >
      {theme === 'dark' ? <Sun /> : <Moon />}
    </button>
  );
}

/** Up and down walk the search box and the tree. Enter in the box opens the first entry. */
function walk(event: KeyboardEvent): void {
  const stops = [...(event.currentTarget as HTMLElement).querySelectorAll<HTMLElement>('input, a')];
  const index = stops.indexOf(event.target as HTMLElement);
  if (event.key === 'Enter' && index === 0) stops[1]?.click();
  if (event.key !== 'ArrowDown' && event.key !== 'ArrowUp') return;
  event.preventDefault();
  stops[index + (event.key === 'ArrowDown' ? 1 : -1)]?.focus();
}

export function Sidebar({
  current,
  onRefresh,
}: {
  current: readonly string[];
  onRefresh: () => void;
}): VNode {
  const { writable, location } = useLake().about;
  const { path } = useLocation();
  const [isOpen, setOpen] = useState(false);
  const [search, setSearch] = useState('');
  const box = useRef<HTMLInputElement>(null);
  useEffect(() => setOpen(false), [path]);
  useEffect(
    () =>
      addEventListener('keydown', (event) => {
        if (
          event.key !== '/' ||
          (event.target as Element).closest('input, select, [contenteditable]')
        )
          return;
        event.preventDefault();
        box.current!.focus();
      }),
    [],
  );
  const link = (href: string, icon: VNode, text: string): VNode => (
    <div class="node">
      <a href={href} aria-current={path === href ? 'page' : undefined}>
        {icon}
        <span>{text}</span>
      </a>
    </div>
  );
  return (
    <aside class="sidebar" data-open={isOpen}>
      <header>
        <a class="brand" href="/" title={location}>
          <img src="/assets/icon.svg" alt="" />
          Silt
        </a>
        <button
          class="icon menu"
          aria-label="Menu"
          aria-expanded={isOpen}
          onClick={() => setOpen(!isOpen)}
        >
          <Menu />
        </button>
      </header>
      <nav aria-label="Tools">
        {link('/sql', <SquareTerminal />, 'SQL editor')}
        {writable && link('/upload', <Upload />, 'Upload a file')}
      </nav>
      <nav class="catalog" aria-label="Catalog" onKeyDown={walk}>
        <label class="field search">
          <Search />
          <input
            ref={box}
            type="search"
            aria-label="Search tables"
            placeholder="Search tables"
            value={search}
            onInput={({ currentTarget }) => setSearch(currentTarget.value)}
          />
          {!search && <kbd>/</kbd>}
        </label>
        <div class="tree">
          {search.trim() ? (
            <Matches search={search.trim()} />
          ) : (
            <Branch parent={[]} current={current} />
          )}
        </div>
      </nav>
      <footer>
        <span class={writable ? 'badge sand' : 'badge'}>
          {writable ? <PenLine /> : <Lock />}
          {writable ? 'Changes allowed' : 'Read-only'}
        </span>
        <button class="icon" aria-label="Refresh" title="Refresh" onClick={onRefresh}>
          <RotateCw />
        </button>
        <ThemeButton />
      </footer>
    </aside>
  );
}
