import { Random } from '../../../simulator/core/random.ts';

export const IMPORTS = `import contextlib, functools, json, os, shutil, smtplib, uuid
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import datetime
from enum import Enum
from pathlib import Path
import requests
from delta.tables import DeltaTable
from pyspark.sql import functions as F`;

export const indent = (code) => code.replace(/^/gm, '    ');
export const block = (head, ...body) => `${head}:\n${indent(body.join('\n'))}`;

/** A notebook in the making, and the seeded choices that make it. */
export class Draft {
  cells = [IMPORTS, 'volume = dbutils.widgets.get("volume")'];
  files = {};
  parameters = {};
  /** The tables that it merges one of several tied rows into. */
  deduplicatesInto = [];
  #random;
  #names = 0;

  constructor(seed) {
    this.#random = new Random(seed);
  }

  chance(share) {
    return this.#random.next() < share;
  }

  pick(choices) {
    return choices[Math.floor(this.#random.next() * choices.length)];
  }

  /** A function is called, so only what is chosen adds to the notebook. */
  oneOf(...choices) {
    const chosen = this.pick(choices);
    return typeof chosen === 'function' ? chosen() : chosen;
  }

  name(stem) {
    return `${stem}_${++this.#names}`;
  }

  /** Adds a cell, which comes before the step that is being written. */
  cell(...lines) {
    this.cells.push(lines.join('\n'));
  }

  /** Adds a notebook, and a cell that runs it. */
  run(code) {
    const name = this.name('shared');
    this.files[`${name}.py`] = `# Databricks notebook source\n${code}\n`;
    this.cell(`%run ./${name}`);
  }

  /** Adds a module beside the notebook, and gives its name. */
  module(code) {
    const name = this.name('helpers');
    this.files[`${name}.py`] = `${code}\n`;
    return name;
  }
}
