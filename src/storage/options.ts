import type { Storage } from './storage.js';

/** What is left out comes from the AWS SDK's usual chain: variables, profiles, roles. */
export interface S3Options {
  /** For R2, MinIO and other stores that speak S3. */
  readonly endpoint?: string;
  readonly region?: string;
  readonly accessKeyId?: string;
  readonly secretAccessKey?: string;
  readonly sessionToken?: string;
  /** Default: true with an endpoint. */
  readonly forcePathStyle?: boolean;
  /** Reads a public bucket with no credentials. */
  readonly anonymous?: boolean;
}

/** With no key or token here or in the AZURE_STORAGE_ variables, `DefaultAzureCredential` is used. */
export interface AzureOptions {
  /** The blob service's URL, in place of the one that the location implies. */
  readonly endpoint?: string;
  /** For `az://container/path`, which names no account. */
  readonly accountName?: string;
  readonly accountKey?: string;
  readonly sasToken?: string;
  readonly connectionString?: string;
  /** A Microsoft Entra access token, as a Fabric notebook gives for OneLake. */
  readonly bearerToken?: string;
}

/** What is left out comes from Google's application default credentials. */
export interface GcsOptions {
  /** An emulator's URL. No credentials are sent to it unless some are given here. */
  readonly endpoint?: string;
  readonly projectId?: string;
  readonly keyFilename?: string;
  readonly credentials?: { readonly client_email: string; readonly private_key: string };
  readonly bearerToken?: string;
}

/** How to reach the stores that hold tables. */
export interface StorageOptions {
  readonly s3?: S3Options;
  readonly azure?: AzureOptions;
  readonly gcs?: GcsOptions;
  /** Bytes of remote files to keep on the local disk. Default 4 GiB. */
  readonly cacheSize?: number;
  /** A store of your own, used for every location. */
  readonly provider?: Storage;
}
