import { Check } from 'lucide-preact';
import type { VNode } from 'preact';
import { useLocation } from 'preact-iso/router';
import { useEffect, useErrorBoundary, useState } from 'preact/hooks';
import { LakeContext, RevisionContext, useCall, useLake } from './lib/hooks.js';
import { segmentsOf } from './lib/urls.js';
import { Empty, Problem, Skeleton } from './parts/states.js';
import { Sidebar } from './shell/sidebar.js';
import { NamespaceView } from './views/namespace.js';
import { SqlView } from './views/sql.js';
import { TableView } from './views/table.js';
import { UploadView } from './views/upload.js';

const TOAST_MS = 4000;

function View({ segments: [section, ...rest] }: { segments: string[] }): VNode {
  const { writable, onlyTable } = useLake().about;
  const [error, reset] = useErrorBoundary();
  if (error)
    return (
      <Problem
        failure={{ code: 'INTERNAL_ERROR', message: `This view cannot be shown. ${error}` }}
        retry={reset}
      />
    );
  if (section === 'sql') return <SqlView />;
  if (section === 'upload' && writable) return <UploadView />;
  if (section && section !== 'browse')
    return (
      <Empty title="There is no such page">
        <a href="/">Go to the catalog</a>
      </Empty>
    );
  const parts = section ? rest : [...(onlyTable ?? [])];
  if (parts.length < 3) return <NamespaceView parent={parts} />;
  return <TableView table={parts.slice(0, 3)} tab={parts[3]} item={parts[4]} />;
}

export function App(): VNode {
  const { data: about, failure, retry } = useCall('about', {});
  const segments = segmentsOf(useLocation().path);
  const [revision, setRevision] = useState(0);
  const [toast, setToast] = useState<string>();
  useEffect(() => {
    const timer = setTimeout(() => setToast(undefined), TOAST_MS);
    return () => clearTimeout(timer);
  }, [revision]);
  if (!about)
    return (
      <div class="gate">
        <img src="/assets/icon.svg" alt="Silt" />
        {failure ? <Problem failure={failure} retry={retry} /> : <Skeleton />}
      </div>
    );
  const refresh = (message?: string): void => {
    setToast(message);
    setRevision((last) => last + 1);
  };
  return (
    <LakeContext.Provider value={{ about, changed: refresh }}>
      <RevisionContext.Provider value={revision}>
        <button class="skip" onClick={() => document.querySelector('main')!.focus()}>
          Skip to content
        </button>
        <Sidebar
          current={segments[0] === 'browse' ? segments.slice(1, 4) : []}
          onRefresh={() => refresh()}
        />
        <main tabIndex={-1}>
          <View key={segments.slice(0, 4).join('/')} segments={segments} />
        </main>
        <div role="status">
          {toast && (
            <p class="toast">
              <Check />
              {toast}
            </p>
          )}
        </div>
      </RevisionContext.Provider>
    </LakeContext.Provider>
  );
}
