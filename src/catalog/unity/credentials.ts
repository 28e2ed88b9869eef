import { hasCode } from '../../errors.js';
import { isLocal } from '../../storage/location.js';
import type { StorageOptions } from '../../storage/options.js';
import { StorageRouter } from '../../storage/router.js';
import type { Environment } from '../../storage/storage.js';
import type { UnityClient } from './client.js';

interface Vended {
  readonly aws_temp_credentials?: {
    readonly access_key_id: string;
    readonly secret_access_key: string;
    readonly session_token: string;
  };
  readonly azure_user_delegation_sas?: { readonly sas_token: string };
  readonly azure_aad?: { readonly aad_token: string };
  readonly gcp_oauth_token?: { readonly oauth_token: string };
  readonly expiration_time?: number;
}

interface Lease {
  readonly options: StorageOptions;
  readonly renewAt: number;
}

const RENEWAL_MARGIN_MS = 5 * 60_000;
const ASSUMED_LIFE_MS = 15 * 60_000;

function optionsOf({
  aws_temp_credentials: aws,
  azure_user_delegation_sas: sas,
  azure_aad: entra,
  gcp_oauth_token: gcp,
}: Vended): StorageOptions {
  if (aws)
    return {
      s3: {
        accessKeyId: aws.access_key_id,
        secretAccessKey: aws.secret_access_key,
        sessionToken: aws.session_token,
      },
    };
  if (sas ?? entra) return { azure: { sasToken: sas?.sas_token, bearerToken: entra?.aad_token } };
  return gcp ? { gcs: { bearerToken: gcp.oauth_token } } : {};
}

/** Has storage reach each table's folder with the temporary credentials that the catalog hands out. */
export class VendedCredentials {
  /** For each folder, the table whose credentials it is reached with. */
  private readonly holders = new Map<string, string | undefined>();

  constructor(
    private readonly client: UnityClient,
    private readonly environment: Environment,
  ) {}

  forTable(folder: string, id: string): void {
    if (this.holders.get(folder) === id) return;
    this.mount(folder, id, async () => {
      const ask = (operation: string): Promise<Vended> =>
        this.client.ask('POST', 'temporary-table-credentials', { table_id: id, operation });
      return ask('READ_WRITE').catch((error: unknown) => {
        if (hasCode(error, 'CATALOG_ACCESS_DENIED', 'CATALOG_REQUEST_REFUSED')) return ask('READ');
        throw error;
      });
    });
  }

  forNewTable(folder: string): void {
    if (this.holders.get(folder) !== undefined) return;
    this.mount(folder, undefined, () =>
      this.client.ask('POST', 'temporary-path-credentials', {
        url: folder,
        operation: 'PATH_CREATE_TABLE',
      }),
    );
  }

  forget(folder: string): void {
    this.holders.delete(folder);
  }

  private async lease(vend: () => Promise<Vended>): Promise<Lease> {
    const vended = await vend().catch((error: unknown): Vended => {
      // A catalog that has none for the folder leaves it to the caller's own. One that denies access does not.
      if (hasCode(error, 'CATALOG_REQUEST_REFUSED', 'CATALOG_OBJECT_NOT_FOUND')) return {};
      throw error;
    });
    const now = this.environment.now();
    const expiry = vended.expiration_time || now + ASSUMED_LIFE_MS;
    return {
      options: optionsOf(vended),
      renewAt: expiry - Math.min(RENEWAL_MARGIN_MS, (expiry - now) / 2),
    };
  }

  private mount(folder: string, holder: string | undefined, vend: () => Promise<Vended>): void {
    const { storage } = this.environment;
    // A store of the caller's own has its own credentials.
    if (isLocal(folder) || !(storage instanceof StorageRouter)) return;
    this.holders.set(folder, holder);
    let current: Lease | undefined;
    let renewal: Promise<Lease> | undefined;
    storage.mount(folder, async () => {
      if (!current || this.environment.now() >= current.renewAt)
        current = await (renewal ??= this.lease(vend).finally(() => (renewal = undefined)));
      return current.options;
    });
  }
}
