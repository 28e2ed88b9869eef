import type { ViewEntry } from '../catalog/catalog-store.js';
import { DEFAULT_NAMESPACE } from '../catalog/warehouse.js';
import type { Warehouse } from '../catalog/warehouse.js';
import type { Engine } from '../engine/engine.js';
import type { Cluster } from './remote/cluster.js';
import type { TransactionSlot } from './transaction-slot.js';

/** What USE, SET and temporary views leave behind for later statements. */
export class SessionState {
  namespace: readonly string[] = DEFAULT_NAMESPACE;
  readonly settings = new Map<string, string>();
  readonly temporaryViews = new Map<string, ViewEntry>();
  private readonly queued = new Set<Promise<unknown>>();

  constructor(
    readonly warehouse: Warehouse,
    readonly engine: Engine,
    readonly cluster?: Cluster,
  ) {}

  /** Marks a call that was accepted but starts later, so that closing waits for it. */
  track<T>(call: Promise<T>): Promise<T> {
    this.queued.add(call);
    return call.finally(() => this.queued.delete(call));
  }

  async settled(): Promise<void> {
    await Promise.allSettled(this.queued);
  }

  /** Gives up its share of the engine, and the cluster's idle sessions. */
  async close(): Promise<void> {
    await this.cluster?.release();
    await this.engine.release();
  }
}

/** On whose behalf a statement runs. Callers that share a session do not share a transaction. */
export interface Caller {
  readonly session: SessionState;
  readonly slot?: TransactionSlot;
}

/** Whether heavy work goes to a cluster. That can be no part of a transaction, nor of a read-only view. */
export function usesCluster({ session, slot }: Caller): boolean {
  return session.cluster !== undefined && !slot?.block && !session.warehouse.onlyReads;
}
