import type { Flaw } from '../../model/input.ts';

/** What a look finds of an input that is there. */
export interface Contents {
  version: string;
  /** Of its newest file or commit. 0 if Databricks gives no time. */
  modifiedAt: number;
  /** No change can leave that time behind, as a file that is moved into place does. */
  isTimeExact?: boolean;
  /** Of a table. It was there by then. */
  createdAt?: number;
  /** Of its oldest file or commit. */
  firstWrittenAt?: number;
  flaw?: Flaw;
  /** The path of what its writer has not finished, or why its rows cannot be checked. */
  detail?: string;
}

/** All that one look has read. The `Look` that is stored sums it up. */
export interface Sight {
  /** Absent if the input is not there. */
  contents?: Contents;
  /** Set if the warehouse was asked: its answers may be this old. */
  queriedAt?: number;
}
