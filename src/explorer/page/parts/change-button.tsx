import type { ComponentChildren, VNode } from 'preact';
import { useState } from 'preact/hooks';
import { useLake } from '../lib/hooks.js';
import { ChangeDialog } from './change-dialog.js';

/** Shown only where changes are allowed. */
export function ChangeButton({
  sql,
  children,
}: {
  sql: string;
  children: ComponentChildren;
}): VNode | null {
  const [isOpen, setOpen] = useState(false);
  if (!useLake().about.writable) return null;
  return (
    <>
      <button onClick={() => setOpen(true)}>{children}</button>
      {isOpen && <ChangeDialog sql={sql} onClose={() => setOpen(false)} />}
    </>
  );
}
