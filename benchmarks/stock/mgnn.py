"""The paper-size MGNN in plain PyTorch."""

import numpy as np
import torch
from torch import nn


def eigendecomposition(matrices):
    degrees = np.abs(matrices).sum(axis=2)
    normalized = matrices / np.sqrt(degrees[:, :, None] * degrees[:, None, :])
    values, vectors = np.linalg.eigh(np.eye(matrices.shape[1]) - normalized)
    return torch.tensor(values).float(), torch.tensor(vectors).float()


def views(scales, values, vectors):
    x = scales[:, None] * values[:, None, :]
    response = values[:, None, :] * (x * torch.exp(-x)) ** 2
    return ((vectors[:, None] * response[:, :, None, :]) @ vectors[:, None].mT).flatten(1)


class PlainMGNN(nn.Module):
    """The paper's model on full matrices and cached eigenvectors, with stock Adam."""

    def __init__(self, nodes, classes, samples, hidden=2000, dropout=0.2, l1=1e-4, l2=1e-3):
        super().__init__()
        self.l1, self.l2 = l1 / (2 * samples), l2 / (2 * samples)
        self.scales = nn.Parameter(torch.empty(5).uniform_(0, 2.5))
        layers = [nn.Linear(5 * nodes**2, hidden)]
        for inputs, outputs in [(hidden, 128), (128, 32), (32, classes)]:
            layers += [nn.LeakyReLU(), nn.Dropout(dropout), nn.Linear(inputs, outputs)]
        self.classifier = nn.Sequential(*layers)
        groups = [{"params": self.classifier.parameters()}, {"params": [self.scales], "lr": 0.05}]
        self.adam = torch.optim.Adam(groups, lr=0.01)

    def forward(self, values, vectors):
        return self.classifier(views(self.scales, values, vectors))

    def step(self, values, vectors, labels):
        outputs = self(values, vectors).softmax(dim=1)
        targets = nn.functional.one_hot(labels, outputs.shape[1]).float()
        loss = nn.functional.binary_cross_entropy(outputs, targets, reduction="sum") / len(labels)
        loss = loss + self.l1 * self.classifier[0].weight.abs().sum()
        loss = loss + self.l2 * self.scales.square().sum()
        self.adam.zero_grad()
        loss.backward()
        self.adam.step()
        self.scales.data.clamp_(1e-3, 8)
